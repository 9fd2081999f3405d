package disk

import (
	"encoding/json"

	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/embedding/store/internal/signed"
)

// formatVersion is the version of the folder's format that this release writes, and the newest that
// it reads.
const formatVersion = 1

var manifestFormat = signed.Format{Name: manifestFile, Magic: "suri-rows", Newest: formatVersion}

// A manifest is one commit.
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
func sign(body []byte) []byte { return manifestFormat.Sign(formatVersion, body) }

func decodeManifest(data []byte) (*manifest, error) {
	m := new(manifest)
	if _, err := manifestFormat.Decode(data, m); err != nil {
		return nil, err
	}
	return m, m.Check()
}
