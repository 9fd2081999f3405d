package embedding

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/suri/suri/embedding/store"
)

// commitVersion is the version of a commit's metadata, and of the keys and rows that go with it.
const commitVersion = 1

// A Commit is what [Tables.Commit] saves beside the rows.
type Commit struct {
	Step  int64
	Value []byte

	// Config has the settings, but nothing of where the tables lived. With a Store and cache
	// sizes added, it opens the tables.
	Config Config
}

// metadata is a Commit as it is stored, in JSON.
type metadata struct {
	Version   int       `json:"embedding_version"`
	Step      int64     `json:"step"`
	Tables    []Table   `json:"tables"`
	Features  []int     `json:"features"`
	Pooling   Pooling   `json:"pooling"`
	Precision Precision `json:"precision"`
	Optimizer Optimizer `json:"optimizer"`
	Bounds    Bounds    `json:"bounds"`
	Seed      uint64    `json:"seed"`
	Value     []byte    `json:"value"`
}

// ReadCommit returns the last commit in st, or nil if there has been none.
func ReadCommit(st store.Store) (*Commit, error) {
	data := st.Metadata()
	if data == nil {
		return nil, nil
	}
	var header struct {
		Version int `json:"embedding_version"`
	}
	if json.Unmarshal(data, &header) != nil || header.Version < 1 {
		return nil, fmt.Errorf("embedding: %w: its last commit is not of embedding tables", store.ErrMismatch)
	}
	if header.Version > commitVersion {
		return nil, fmt.Errorf("embedding: %w: its tables have version %d, and this release reads up to %d", store.ErrNewerFormat, header.Version, commitVersion)
	}
	var m metadata
	err := json.Unmarshal(data, &m)
	cfg := Config{
		Tables: m.Tables, Features: m.Features, Pooling: m.Pooling, Precision: m.Precision,
		Optimizer: m.Optimizer, Bounds: m.Bounds, Seed: m.Seed,
	}
	if err = cmp.Or(err, cfg.checkModel()); err != nil {
		return nil, fmt.Errorf("embedding: %w: the settings of its last commit: %s", store.ErrCorrupt, err.Error())
	}
	return &Commit{Step: m.Step, Value: m.Value, Config: cfg}, nil
}

// resume takes up the store's last commit, if there is one. That gives the defaults of the optimizer that was asked for.
func (t *Tables) resume(asked Optimizer) error {
	if t.cfg.Store == nil {
		return nil
	}
	last, err := ReadCommit(t.cfg.Store)
	if last == nil {
		return err
	}
	if why := difference(last.Config, t.cfg); why != "" {
		return fmt.Errorf("embedding: %w: %s", store.ErrMismatch, why)
	}
	t.step, t.committed = last.Step, append([]byte{}, last.Value...)
	t.cfg.Optimizer = asked.withDefaults(last.Config.Optimizer)
	return nil
}

// difference names a setting that keeps c from using rows that were stored under old, if any.
func difference(old, c Config) string {
	if len(old.Tables) != len(c.Tables) {
		return fmt.Sprintf("it has %d tables, not %d", len(old.Tables), len(c.Tables))
	}
	for i, was := range old.Tables {
		switch now := c.Tables[i]; {
		case was.Width != now.Width:
			return fmt.Sprintf("its table %d has width %d, not %d", i, was.Width, now.Width)
		case was.Rows != now.Rows:
			return fmt.Sprintf("its table %d has %d rows, not %d", i, was.Rows, now.Rows)
		case was.Init != now.Init:
			return fmt.Sprintf("its table %d has the initial values %+v, not %+v", i, was.Init, now.Init)
		}
	}
	bits := [...]int{Float32: 32, Float16: 16}
	switch was, now := old.Optimizer, c.Optimizer; {
	case old.Precision != c.Precision:
		return fmt.Sprintf("its weights are float%d, not float%d", bits[old.Precision], bits[c.Precision])
	case was.Method != now.Method:
		return fmt.Sprintf("its optimizer is %s, not %s", methodNames[was.Method], methodNames[now.Method])
	case was.RowSteps != now.RowSteps:
		return fmt.Sprintf("its optimizer has RowSteps %t, not %t", was.RowSteps, now.RowSteps)
	case old.Seed != c.Seed:
		return fmt.Sprintf("its seed is %d, not %d", old.Seed, c.Seed)
	}
	return ""
}

// Commit waits for the steps enqueued so far, and makes their rows, the step count, the settings
// and a small value of the caller's durable, all together or not at all. It writes only the rows
// that have changed. Batches in flight stay so, and are not part of the commit.
func (t *Tables) Commit(ctx context.Context, value []byte) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	c := &t.cfg
	if c.Store == nil {
		return invalid("Commit needs a Store in the configuration")
	}
	data, err := json.Marshal(metadata{commitVersion, t.step, c.Tables, c.Features, c.Pooling, c.Precision, c.Optimizer, c.Bounds, c.Seed, value})
	if err != nil {
		return fmt.Errorf("embedding: encoding the settings: %w", err)
	}
	if err := t.flush(ctx); err != nil {
		return err
	}
	if err := c.Store.Commit(ctx, data); err != nil {
		return fmt.Errorf("embedding: committing step %d: %w", t.step, err)
	}
	t.committed = append([]byte{}, value...)
	return nil
}

// Committed returns the caller's value from the last commit. It is nil only if there has been none.
func (t *Tables) Committed() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(t.committed)
}

// Flush waits for the steps enqueued so far, and writes every modified row to the store, if there
// is one. The rows stay cached. Only Commit makes them durable.
func (t *Tables) Flush(ctx context.Context) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	return t.flush(ctx)
}

func (t *Tables) flush(ctx context.Context) error {
	if err := t.sync(ctx); err != nil || !t.unflushed {
		return err
	}
	err := t.eachShard(func(sh *shard) error { return sh.memory.Flush(ctx) })
	t.unflushed = err != nil
	return err
}
