package pebble

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/signed"
)

// formatVersion is the newest version of the folder's format. It adds long keys to
// version 1, which a store keeps until it has one.
const formatVersion = 2

var recordFormat = signed.Format{Name: commitFile, Magic: "suri-store", Newest: formatVersion}

// record is one commit: all that is needed, beside the tables that it names,
// to start the engine.
type record struct {
	Metadata  []byte            `json:"metadata"`  // nil before the first commit
	Tables    map[string]int64  `json:"tables"`    // size by file name
	Catalogue map[string][]byte `json:"catalogue"` // the engine's other files

	longKeys bool // whether it has version 2
}

func (r *record) encode() ([]byte, error) {
	body, err := json.Marshal(r)
	version := 1
	if r.longKeys {
		version = formatVersion
	}
	return recordFormat.Sign(version, body), err
}

func decodeRecord(data []byte) (*record, error) {
	r := new(record)
	version, err := recordFormat.Decode(data, r)
	if err != nil {
		return nil, err
	}
	r.longKeys = version > 1
	for name := range r.Tables {
		if !isTable(name) {
			return nil, fmt.Errorf("%w: %s lists %q as a table", store.ErrCorrupt, commitFile, name)
		}
	}
	return r, nil
}

// isTable reports whether name is a bare file name such as 000042.sst.
func isTable(name string) bool {
	number, ok := strings.CutSuffix(name, ".sst")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}
