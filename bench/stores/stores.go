package stores

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding/store/disk"
)

const (
	width     = 512 // bytes in a row
	batchRows = 4096
)

// client is what a store and a bare client have in common.
type client interface {
	Get(ctx context.Context, keys []int64, rows []byte, found []bool) error
	Set(ctx context.Context, keys []int64, rows []byte) error
	Commit(ctx context.Context, metadata []byte) error
}

// An engine opens new, empty clients that last as long as the workload.
type engine struct {
	name       string
	ours, bare func(*harness.Env) (client, error)
	bareName   string
	// buffers says that writes cost little until they are committed.
	buffers bool
}

func openDisk(env *harness.Env) (client, error) {
	dir, err := env.TempDir()
	if err != nil {
		return nil, err
	}
	s, err := disk.Open(dir)
	if err == nil {
		env.Cleanup(func() { s.Close() })
	}
	return s, err
}

func init() {
	// The disk store has no bare client. Package ssd compares it with Pebble.
	harness.Register(harness.Workload{Name: "embedding/store/disk/commit", Setup: engine{ours: openDisk}.commit})
	for _, e := range []engine{
		{"pebble", openPebble, openBarePebble, "bare Pebble", true},
		{"valkey", openValkey(startServer), openBareValkey(startServer), "bare valkey-go", false},
		{"cluster", openValkey(startCluster), openBareValkey(startCluster), "bare valkey-go", false},
	} {
		for name, setup := range map[string]func(*harness.Env) (harness.Case, error){"get": e.get, "set": e.set, "commit": e.commit} {
			harness.Register(harness.Workload{Name: "embedding/store/" + e.name + "/" + name, Setup: setup})
		}
	}
}

// get reads random rows from a table in which some have changed since the commit.
func (e engine) get(env *harness.Env) (harness.Case, error) {
	return e.besideBare(env, func(t *table) error { return t.get(env.Size(8, 1)) })
}

// set writes random rows, and commits them if only that makes the engine work.
func (e engine) set(env *harness.Env) (harness.Case, error) {
	return e.besideBare(env, func(t *table) error {
		if err := t.set(env.Size(8, 1)); err != nil || !e.buffers {
			return err
		}
		return t.client.Commit(env.Ctx, nil)
	})
}

func (e engine) besideBare(env *harness.Env, run func(*table) error) (harness.Case, error) {
	c := harness.Case{Baseline: harness.Contender{Name: e.bareName}}
	for _, side := range []struct {
		open func(*harness.Env) (client, error)
		*harness.Contender
	}{{e.ours, &c.Ours}, {e.bare, &c.Baseline}} {
		t, err := newTable(env, side.open, env.Size(500_000, 500))
		if err == nil {
			err = t.set(env.Size(4, 1))
		}
		if err != nil {
			return c, err
		}
		side.Run, side.Check = harness.WallTime(func() error { return run(t) }), t.check
		c.Bytes = int64(env.Size(8, 1) * len(t.rows))
	}
	return c, nil
}

// commit times the commit of as many changed rows in two sizes of table.
func (e engine) commit(env *harness.Env) (harness.Case, error) {
	c := harness.Case{Baseline: harness.Contender{Name: "a tenth of the rows"}}
	small := env.Size(150_000, 100)
	for size, side := range map[int]*harness.Contender{10 * small: &c.Ours, small: &c.Baseline} {
		t, err := newTable(env, e.ours, size)
		if err != nil {
			return c, err
		}
		side.Check = t.check
		side.Run = func() (time.Duration, error) {
			if err := t.set(env.Size(2, 1)); err != nil {
				return 0, err
			}
			return harness.WallTime(func() error { return t.client.Commit(env.Ctx, nil) })()
		}
	}
	return c, nil
}

// table is a client and the version that each of its rows should have. Tables
// of one size draw the same batches.
type table struct {
	ctx      context.Context
	client   client
	random   *rand.Rand
	versions []uint32

	keys  []int64
	rows  []byte
	found []bool
}

func newTable(env *harness.Env, open func(*harness.Env) (client, error), size int) (*table, error) {
	c, err := open(env)
	if err != nil {
		return nil, err
	}
	batch := env.Size(batchRows, 100)
	t := &table{
		ctx: env.Ctx, client: c, random: rand.New(rand.NewPCG(1, 2)), versions: make([]uint32, size),
		keys: make([]int64, batch), rows: make([]byte, batch*width), found: make([]bool, batch),
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(t.rows) // never fails
	for first := 0; first < size; first += batch {
		for i := range t.keys {
			t.keys[i] = int64(min(first+i, size-1))
		}
		if err := t.write(); err != nil {
			return nil, err
		}
	}
	return t, c.Commit(env.Ctx, nil)
}

func (t *table) draw() {
	for i := range t.keys {
		t.keys[i] = t.random.Int64N(int64(len(t.versions)))
	}
}

// mark is what a row begins with.
func (t *table) mark(key int64) uint64 { return uint64(key)<<32 | uint64(t.versions[key]) }

func (t *table) write() error {
	for i, key := range t.keys {
		t.versions[key]++
		binary.LittleEndian.PutUint64(t.rows[i*width:], t.mark(key))
	}
	return t.client.Set(t.ctx, t.keys, t.rows)
}

func (t *table) set(batches int) error {
	for range batches {
		t.draw()
		if err := t.write(); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) get(batches int) error {
	for range batches {
		t.draw()
		if err := t.client.Get(t.ctx, t.keys, t.rows, t.found); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) check() error {
	if err := t.get(1); err != nil {
		return err
	}
	for i, key := range t.keys {
		if got := binary.LittleEndian.Uint64(t.rows[i*width:]); !t.found[i] || got != t.mark(key) {
			return fmt.Errorf("row %d begins %#x, want %#x", key, got, t.mark(key))
		}
	}
	return nil
}
