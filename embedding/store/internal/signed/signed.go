package signed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/suri/suri/embedding/store"
)

// A Format describes one store's file.
type Format struct {
	Name, Magic string
	Newest      int // the versions from 1 to this can be read
}

// Sign returns the file for a line of JSON.
func (f Format) Sign(version int, body []byte) []byte {
	lines := fmt.Appendf(nil, "%s %d\n%s\n", f.Magic, version, body)
	return fmt.Appendf(lines, "%08x\n", crc32.Checksum(lines, crc32.MakeTable(crc32.Castagnoli)))
}

// Decode reads the file into commit, and returns its version.
func (f Format) Decode(data []byte, commit any) (version int, err error) {
	header, rest, _ := bytes.Cut(data, []byte("\n"))
	body, _, _ := bytes.Cut(rest, []byte("\n"))
	digits, ok := strings.CutPrefix(string(header), f.Magic+" ")
	if version, err = strconv.Atoi(digits); !ok || err != nil || version < 1 {
		return 0, fmt.Errorf("%w: %s has no valid header", store.ErrCorrupt, f.Name)
	}
	if version > f.Newest {
		for known := 1; known <= f.Newest; known++ {
			if _, signed, _ := bytes.Cut(f.Sign(known, body), []byte("\n")); bytes.Equal(rest, signed) {
				return 0, fmt.Errorf("%w: %s claims the newer format version %d, but its checksum is that of version %d", store.ErrCorrupt, f.Name, version, known)
			}
		}
		return 0, fmt.Errorf("%w: it has version %d, and this release reads up to %d", store.ErrNewerFormat, version, f.Newest)
	}
	if !bytes.Equal(data, f.Sign(version, body)) {
		return 0, fmt.Errorf("%w: %s fails its checksum", store.ErrCorrupt, f.Name)
	}
	if err := json.Unmarshal(body, commit); err != nil {
		return 0, fmt.Errorf("%w: %s: %w", store.ErrCorrupt, f.Name, err)
	}
	return version, nil
}
