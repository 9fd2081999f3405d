package stores

import (
	"time"

	"github.com/suri/suri/bench/internal/filled"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding/store/disk"
)

const width = 512 // bytes in a row

// An opener opens a new, empty client that lasts as long as the workload.
type opener func(*harness.Env) filled.Client

// An engine is a kind of store, and its bare client.
type engine struct {
	name       string
	ours, bare opener
	bareName   string
	// buffers says that writes cost little until they are committed.
	buffers bool
}

func openDisk(env *harness.Env) filled.Client {
	return harness.Closing(env, harness.Must(disk.Open(env.TempDir())))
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
	return e.besideBare(env, func(_ filled.Client, t *filled.Table) error { return harness.Repeat(env.Size(8, 1), t.GetBatch) })
}

// set writes random rows, and commits them if only that makes the engine work.
func (e engine) set(env *harness.Env) (harness.Case, error) {
	return e.besideBare(env, func(client filled.Client, t *filled.Table) error {
		if err := harness.Repeat(env.Size(8, 1), t.SetBatch); err != nil || !e.buffers {
			return err
		}
		return client.Commit(env.Ctx, nil)
	})
}

func (e engine) besideBare(env *harness.Env, run func(filled.Client, *filled.Table) error) (c harness.Case, _ error) {
	side := func(name string, client filled.Client) harness.Contender {
		t := filled.New(env, client, env.Size(500_000, 500), width, false)
		harness.Require(harness.Repeat(env.Size(4, 1), t.SetBatch))
		c.Bytes = int64(env.Size(8, 1) * t.Batch() * width)
		return harness.Contender{Name: name, Run: harness.WallTime(func() error { return run(client, t) }), Check: t.Check}
	}
	c.Ours, c.Baseline = side("", e.ours(env)), side(e.bareName, e.bare(env))
	return c, nil
}

// commit times the commit of as many changed rows in two sizes of table.
func (e engine) commit(env *harness.Env) (harness.Case, error) {
	side := func(name string, rows int) harness.Contender {
		client := e.ours(env)
		t := filled.New(env, client, rows, width, false)
		return harness.Contender{Name: name, Check: t.Check, Run: func() (time.Duration, error) {
			harness.Require(harness.Repeat(env.Size(2, 1), t.SetBatch))
			return harness.WallTime(func() error { return client.Commit(env.Ctx, nil) })()
		}}
	}
	small := env.Size(150_000, 100)
	return harness.Case{Ours: side("", 10*small), Baseline: side("a tenth of the rows", small)}, nil
}
