package pebble

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/suri/suri/embedding/store"
)

// formatVersion is the newest version of the folder's format. It adds long keys to
// version 1, which a store keeps until it has one.
const formatVersion = 2

const recordMagic = "suri-store "

// record is one commit: all that is needed, beside the tables that it names,
// to start the engine. Its file has three lines: the magic and the format
// version, the record as JSON, and a CRC-32C of those two.
type record struct {
	Metadata  []byte            `json:"metadata"`  // nil before the first commit
	Tables    map[string]int64  `json:"tables"`    // size by file name
	Catalogue map[string][]byte `json:"catalogue"` // the engine's other files

	longKeys bool // whether it has version 2
}

func (r *record) encode() ([]byte, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	version := 1
	if r.longKeys {
		version = formatVersion
	}
	data := signedLines(version, body)
	return append(data, checksumLine(data)...), nil
}

func decodeRecord(data []byte) (*record, error) {
	header, rest, _ := bytes.Cut(data, []byte("\n"))
	digits, ok := strings.CutPrefix(string(header), recordMagic)
	version, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return nil, fmt.Errorf("%w: %s has no valid header", store.ErrCorrupt, commitFile)
	}
	body, sum, _ := bytes.Cut(rest, []byte("\n"))
	if version > formatVersion {
		for known := 1; known <= formatVersion; known++ {
			if string(sum) == checksumLine(signedLines(known, body)) {
				return nil, fmt.Errorf("%w: %s claims the newer format version %d, but its checksum is that of version %d", store.ErrCorrupt, commitFile, version, known)
			}
		}
		return nil, fmt.Errorf("%w: it has version %d, and this release reads up to %d", store.ErrNewerFormat, version, formatVersion)
	}
	if string(sum) != checksumLine(data[:len(data)-len(sum)]) {
		return nil, fmt.Errorf("%w: %s fails its checksum", store.ErrCorrupt, commitFile)
	}
	r := &record{longKeys: version > 1}
	if err := json.Unmarshal(body, r); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", store.ErrCorrupt, commitFile, err)
	}
	for name := range r.Tables {
		if !isTable(name) {
			return nil, fmt.Errorf("%w: %s lists %q as a table", store.ErrCorrupt, commitFile, name)
		}
	}
	return r, nil
}

// signedLines returns the two lines that the checksum covers.
func signedLines(version int, body []byte) []byte {
	return fmt.Appendf(nil, "%s%d\n%s\n", recordMagic, version, body)
}

func checksumLine(data []byte) string {
	return fmt.Sprintf("%08x\n", crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

// isTable reports whether name is a bare file name such as 000042.sst.
func isTable(name string) bool {
	number, ok := strings.CutSuffix(name, ".sst")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}
