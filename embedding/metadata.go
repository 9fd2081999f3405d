package embedding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/embedding/internal/joint"
	"github.com/suri/suri/embedding/store"
)

// The versions of a commit's metadata, and of the keys and rows that go with it. The first is flat
// and padded, and knows only the rows, width and initial values of a table. It is written wherever it will do.
// The newest is the second, in a store that has only one rank's rows.
const (
	firstVersion  = 1
	secondVersion = 2
	newestVersion = joint.Version
)

// A Commit is what [Tables.Commit] saves beside the rows.
type Commit struct {
	Number int64 // more than that of every earlier commit of the store, and at least 1
	Step   int64
	Value  []byte
	Ranks  int // whose stores hold the rows between them; zero if one store has them all

	// Config has the settings, but nothing of where the tables lived. With a Store and cache
	// sizes added, it opens the tables.
	Config Config
}

// metadata is a Commit as it is stored, in JSON.
type metadata struct {
	Version int  `json:"embedding_version"`
	Flat    bool `json:"flat,omitzero"` // implied by the first version
	Ragged  bool `json:"ragged,omitzero"`
	joint.Head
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
		Version: firstVersion, Head: f.head, Step: c.Step, Value: c.Value,
		Tables: cfg.Tables, Features: cfg.Features, Pooling: cfg.Pooling, Precision: cfg.Precision,
		Optimizer: cfg.Optimizer, Bounds: cfg.Bounds, NonFinite: cfg.NonFinite, Seed: cfg.Seed,
	}
	if !f.flat || f.ragged || slices.ContainsFunc(cfg.Tables, func(t Table) bool { return t.Pooling != nil || t.LearningRate != 0 || t.Frozen }) {
		m.Version, m.Flat, m.Ragged = secondVersion, f.flat, f.ragged
	}
	if m.Number = c.Number; f.ranks() > 1 {
		m.Version, m.Flat = newestVersion, f.flat
	}
	data, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("embedding: encoding the settings: %w", err)
	}
	return data, nil
}

// ReadCommit returns the last commit in st, or nil if there has been none. Of the stores of several
// ranks, give it that of rank 0.
func ReadCommit(st store.Store) (*Commit, error) {
	last, _, err := decodeCommit(st.Metadata())
	return last, err
}

// decodeCommit also returns the format of the commit's rows. With no commit, that has only its head.
func decodeCommit(data []byte) (*Commit, *format, error) {
	if data == nil {
		return nil, new(format), nil
	}
	var header struct {
		Version int `json:"embedding_version"`
		Rank    int `json:"rank"`
	}
	if json.Unmarshal(data, &header) != nil || header.Version < firstVersion {
		return nil, nil, fmt.Errorf("embedding: %w: its last commit is not of embedding tables", store.ErrMismatch)
	}
	if header.Version > newestVersion {
		return nil, nil, fmt.Errorf("embedding: %w: its tables have version %d, and this release reads up to %d", store.ErrNewerFormat, header.Version, newestVersion)
	}
	if header.Rank > 0 {
		return nil, nil, fmt.Errorf("embedding: %w: it is the store of rank %d, and the commit is in that of rank 0", store.ErrMismatch, header.Rank)
	}
	var m metadata
	err := json.Unmarshal(data, &m)
	if err == nil && m.Version == newestVersion && m.Family != "" && m.Number == 0 {
		return nil, &format{head: m.Head}, nil
	}
	if m.Ranks < 0 || m.Ranks > exchange.MaxRanks || (m.Ranks > 1) != (m.Version == newestVersion) {
		err = cmp.Or(err, fmt.Errorf("version %d cannot have %d ranks", m.Version, m.Ranks))
	}
	cfg := Config{
		Tables: m.Tables, Features: m.Features, Pooling: m.Pooling, Precision: m.Precision,
		Optimizer: m.Optimizer, Bounds: m.Bounds, NonFinite: m.NonFinite, Seed: m.Seed,
	}
	if err = cmp.Or(err, cfg.checkModel()); err != nil {
		return nil, nil, fmt.Errorf("embedding: %w: the settings of its last commit: %s", store.ErrCorrupt, err.Error())
	}
	f := newFormat(cfg, m.Flat || m.Version == firstVersion)
	f.ragged, f.head = m.Flat && m.Ragged, m.Head
	f.head.Number = max(m.Number, 1)
	if slices.ContainsFunc(cfg.Tables, func(t Table) bool { return t.Tracked && f.flat || !t.Tracked && (t.Hashed || t.ZeroUnseen) }) {
		return nil, nil, fmt.Errorf("embedding: %w: the settings of its last commit contradict each other", store.ErrCorrupt)
	}
	return &Commit{Number: f.head.Number, Step: m.Step, Value: m.Value, Ranks: m.Ranks, Config: cfg}, f, nil
}
