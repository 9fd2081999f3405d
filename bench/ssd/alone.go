package ssd

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/suri/suri/bench/internal/harness"
)

const rowBytes = 512

func init() {
	for name, setup := range map[string]func(*harness.Env) (harness.Case, error){
		"batches": batches, "cold": cold,
		"space/uniform": space(100_000, false), "space/uniform/tenfold": space(1_000_000, false),
		"space/skewed": space(100_000, true), "space/skewed/tenfold": space(1_000_000, true),
		"open/dense": opening(false), "open/hashed": opening(true),
	} {
		harness.Register(harness.Workload{Name: "embedding/ssd/" + name, Setup: setup})
	}
}

// batches reads a batch of random rows and writes another, without end, in the page cache. The disk
// store is timed only after a whole rewriting, so with its reclaiming under way.
func batches(env *harness.Env) (c harness.Case, err error) {
	rows := max(size(env, 2_000_000, 0), env.Size(500_000, 500))
	var ours, theirs meter
	t := newTable(env, openPebble, rows, rowBytes, false)
	batch := func() error { return cmp.Or(t.GetBatch(), t.SetBatch()) }
	harness.Must(theirs.run(t, env.Size(500_000, 50), batch))
	t.discard()

	t = newTable(env, openDisk, rows, rowBytes, false)
	_, err = new(meter).run(t, rows, batch)
	c.Ours = harness.Contender{Run: func() (time.Duration, error) { return ours.run(t, rows/2, batch) }, Check: t.Check}
	c.Figures = func() map[string]float64 {
		return map[string]float64{"rows_per_s": ours.rate(), "pebble_rows_per_s": theirs.rate(), "times_pebble": ours.rate() / theirs.rate()}
	}
	return c, err
}

// cold reads random rows from a store that has just been opened, with none of its files in the page
// cache. It reads so few that hardly any two share a page.
func cold(env *harness.Env) (c harness.Case, err error) {
	rows, reads := env.Size(4_000_000, 500), env.Size(32<<10, 50)
	read := func(t table, m *meter) (time.Duration, error) {
		t.reopen(func() error { return evict(t.dir) })
		return m.run(t, reads, t.GetBatch)
	}
	var ours, theirs, device meter
	t := newTable(env, openPebble, rows, rowBytes, false)
	harness.Must(read(t, &theirs))
	t.discard()

	t = newTable(env, openDisk, rows, rowBytes, false)
	c.Ours = harness.Contender{Run: func() (time.Duration, error) { return read(t, &ours) }, Check: t.Check}
	c.Baseline = harness.Contender{Name: "direct reads", Check: harness.IsReference, Run: func() (time.Duration, error) {
		elapsed, err := readDirectly(t.dir, reads)
		device.rows, device.time = device.rows+reads, device.time+elapsed
		return elapsed, err
	}}
	c.Figures = func() map[string]float64 {
		return map[string]float64{"rows_per_s": ours.rate(), "pebble_rows_per_s": theirs.rate(), "disk_reads_per_s": device.rate()}
	}
	return c, nil
}

// space rewrites a store over and over, with a commit after every half of its rows, and looks at the
// folder's size after every batch.
func space(rows int, skewed bool) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (c harness.Case, err error) {
		rows := env.Size(rows, 500)
		t := newTable(env, openDisk, rows, rowBytes, false)
		if skewed {
			t.Draw = rand.NewZipf(env.Rand, 1.05, 1, uint64(rows-1)).Uint64
		}
		var m meter
		var peak int64
		c.Ours = harness.Contender{Check: t.Check, Run: func() (time.Duration, error) {
			elapsed, err := m.run(t, rows/2, func() error {
				peak = max(peak, t.bytes())
				return t.SetBatch()
			})
			return elapsed, cmp.Or(err, t.Commit(env.Ctx, nil))
		}}
		c.Figures = func() map[string]float64 {
			return map[string]float64{"peak_over_rows": float64(peak) / float64(rows*rowBytes), "rewritings": float64(m.rows) / float64(rows)}
		}
		return c, nil
	}
}

// opening opens a store of very many small rows, with none of its files in the page cache.
func opening(hashed bool) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (c harness.Case, err error) {
		const width = 16
		rows, start := size(env, 100_000_000, 500), time.Now()
		t := newTable(env, openDisk, rows, width, hashed)
		filling := time.Since(start)
		c.Ours = harness.Contender{Check: t.Check, Run: func() (time.Duration, error) {
			t.reopen(func() error {
				defer func() { start = time.Now() }()
				return evict(t.dir)
			})
			return time.Since(start), nil
		}}
		c.Figures = func() map[string]float64 {
			return map[string]float64{
				"rows": float64(rows), "filling_s": filling.Seconds(),
				"memory_per_row": float64(t.Stats().MemoryBytes) / float64(rows), "disk_per_row": float64(t.bytes()) / float64(rows),
			}
		}
		return c, nil
	}
}

// A meter adds up batches and their time.
type meter struct {
	rows int
	time time.Duration
}

// run calls batch until it has dealt with so many rows, and returns the time that took.
func (m *meter) run(t table, rows int, batch func() error) (time.Duration, error) {
	start := time.Now()
	for end := m.rows + rows; m.rows < end; m.rows += t.Batch() {
		if err := batch(); err != nil {
			return 0, err
		}
	}
	elapsed := time.Since(start)
	m.time += elapsed
	return elapsed, nil
}

func (m *meter) rate() float64 { return float64(m.rows) / m.time.Seconds() }
