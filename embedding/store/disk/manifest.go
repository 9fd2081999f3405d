package disk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// formatVersion is the version of the folder's format that this release writes, and the newest that
// it reads.
const formatVersion = 1

const manifestMagic = "suri-rows "

// A manifest is one commit. Its file has three lines: the magic and the format version, the manifest
// as JSON, and a CRC-32C of those two.
type manifest struct {
	Metadata []byte     `json:"metadata"` // nil before the first commit
	Root     index.Root `json:"root"`
	records.Catalogue
}

func (m *manifest) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	return sign(body), err
}

// sign returns the file for a line of JSON.
func sign(body []byte) []byte {
	lines := fmt.Appendf(nil, "%s%d\n%s\n", manifestMagic, formatVersion, body)
	return fmt.Appendf(lines, "%08x\n", crc32.Checksum(lines, crc32.MakeTable(crc32.Castagnoli)))
}

func decodeManifest(data []byte) (*manifest, error) {
	header, rest, _ := bytes.Cut(data, []byte("\n"))
	body, _, _ := bytes.Cut(rest, []byte("\n"))
	if signed := sign(body); !bytes.Equal(data, signed) {
		digits, ok := strings.CutPrefix(string(header), manifestMagic)
		version, _ := strconv.Atoi(digits)
		// If the rest is as this version writes it, only the number has been damaged.
		if _, signedRest, _ := bytes.Cut(signed, []byte("\n")); ok && version > formatVersion && !bytes.Equal(rest, signedRest) {
			return nil, fmt.Errorf("%w: it has version %d, and this release reads up to %d", store.ErrNewerFormat, version, formatVersion)
		}
		return nil, records.Damaged("%s fails its checksum", manifestFile)
	}
	m := new(manifest)
	if err := json.Unmarshal(body, m); err != nil {
		return nil, records.Damaged("%s: %v", manifestFile, err)
	}
	return m, m.Check()
}
