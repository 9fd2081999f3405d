package embedding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/suri/suri/embedding/store"
)

// The versions of a commit's metadata, and of the keys and rows that go with it. The first is flat
// and padded, and knows only the rows, width and initial values of a table. It is written wherever it will do.
const (
	firstVersion  = 1
	newestVersion = 2
)

// A Commit is what [Tables.Commit] saves beside the rows.
type Commit struct {
	Number int64 // more than that of every earlier commit of the store, and at least 1
	Step   int64
	Value  []byte

	// Config has the settings, but nothing of where the tables lived. With a Store and cache
	// sizes added, it opens the tables.
	Config Config
}

// metadata is a Commit as it is stored, in JSON.
type metadata struct {
	Version   int       `json:"embedding_version"`
	Flat      bool      `json:"flat,omitzero"` // implied by the first version
	Ragged    bool      `json:"ragged,omitzero"`
	Number    int64     `json:"number"`
	Step      int64     `json:"step"`
	Tables    []Table   `json:"tables"`
	Features  []int     `json:"features"`
	Pooling   Pooling   `json:"pooling"`
	Precision Precision `json:"precision"`
	Optimizer Optimizer `json:"optimizer"`
	Bounds    Bounds    `json:"bounds"`
	NonFinite NonFinite `json:"non_finite,omitzero"`
	Seed      uint64    `json:"seed"`
	Value     []byte    `json:"value"`
}

// encode returns the metadata of a commit whose rows are stored in a format.
func (c *Commit) encode(f *format) ([]byte, error) {
	cfg := &c.Config
	m := metadata{
		Version: firstVersion, Number: c.Number, Step: c.Step, Value: c.Value,
		Tables: cfg.Tables, Features: cfg.Features, Pooling: cfg.Pooling, Precision: cfg.Precision,
		Optimizer: cfg.Optimizer, Bounds: cfg.Bounds, NonFinite: cfg.NonFinite, Seed: cfg.Seed,
	}
	if !f.flat || f.ragged || slices.ContainsFunc(cfg.Tables, func(t Table) bool { return t.Pooling != nil || t.LearningRate != 0 || t.Frozen }) {
		m.Version, m.Flat, m.Ragged = newestVersion, f.flat, f.ragged
	}
	data, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("embedding: encoding the settings: %w", err)
	}
	return data, nil
}

// ReadCommit returns the last commit in st, or nil if there has been none.
func ReadCommit(st store.Store) (*Commit, error) {
	last, _, err := readCommit(st)
	return last, err
}

// readCommit also returns the format of the commit's rows.
func readCommit(st store.Store) (*Commit, *format, error) {
	data := st.Metadata()
	if data == nil {
		return nil, nil, nil
	}
	var header struct {
		Version int `json:"embedding_version"`
	}
	if json.Unmarshal(data, &header) != nil || header.Version < firstVersion {
		return nil, nil, fmt.Errorf("embedding: %w: its last commit is not of embedding tables", store.ErrMismatch)
	}
	if header.Version > newestVersion {
		return nil, nil, fmt.Errorf("embedding: %w: its tables have version %d, and this release reads up to %d", store.ErrNewerFormat, header.Version, newestVersion)
	}
	var m metadata
	err := json.Unmarshal(data, &m)
	cfg := Config{
		Tables: m.Tables, Features: m.Features, Pooling: m.Pooling, Precision: m.Precision,
		Optimizer: m.Optimizer, Bounds: m.Bounds, NonFinite: m.NonFinite, Seed: m.Seed,
	}
	if err = cmp.Or(err, cfg.checkModel()); err != nil {
		return nil, nil, fmt.Errorf("embedding: %w: the settings of its last commit: %s", store.ErrCorrupt, err.Error())
	}
	f := newFormat(cfg, m.Flat || m.Version == firstVersion)
	f.ragged = m.Flat && m.Ragged
	if slices.ContainsFunc(cfg.Tables, func(t Table) bool { return t.Tracked && f.flat || !t.Tracked && (t.Hashed || t.ZeroUnseen) }) {
		return nil, nil, fmt.Errorf("embedding: %w: the settings of its last commit contradict each other", store.ErrCorrupt)
	}
	return &Commit{Number: max(m.Number, 1), Step: m.Step, Value: m.Value, Config: cfg}, f, nil
}
