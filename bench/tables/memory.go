package tables

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store/pebble"
)

// On the CPU every tier is in the process's own memory, where one figure covers them all.
func init() {
	harness.Register(harness.Workload{Name: "embedding/memory/rising", Backend: "cpu", Setup: memoryWith(10_007)})
	harness.Register(harness.Workload{Name: "embedding/memory/random", Backend: "cpu", Setup: memoryWith(0)})
}

func memoryWith(gap int64) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) { return memory(env, gap) }
}

// residentBytes returns the physical memory of the process.
func residentBytes() (int64, error) {
	var size, resident int64
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, fmt.Errorf("%w: %w", harness.ErrMissing, err)
	}
	_, err = fmt.Sscan(string(statm), &size, &resident)
	return resident * int64(os.Getpagesize()), err
}

// memory trains a table of 2⁴⁰ rows through Pebble, with a commit now and then. Its ids rise by gap,
// or with no gap are random. Each run trains half as many rows as L2 holds, so a long -time is a
// better test. The figure is the most that the process grew, over the configured sizes, in all the
// runs and in the first half of them.
func memory(env *harness.Env, gap int64) (harness.Case, error) {
	const rows, storeMemory, commitEvery = 1 << 40, 64 << 20, 8
	l1Rows, l2Rows, n := env.Size(1<<17, 64), env.Size(1<<19, 256), env.Size(4096, 64)
	debug.FreeOSMemory()
	start := harness.Must(residentBytes())
	disk := harness.Closing(env, harness.Must(pebble.Open(env.TempDir(), pebble.WithMemory(storeMemory))))
	t := harness.Must(open(env, embedding.Config{
		Tables:  []embedding.Table{{Rows: rows, Width: width, Init: embedding.Init{Zeros: width}}},
		Pooling: embedding.None, Optimizer: embedding.Optimizer{LearningRate: 1}, L1Rows: l1Rows, L2Rows: l2Rows, Store: disk,
	}))

	ids, b := make([]int64, n), embedding.Batch{IDs: harness.Alloc[int64](env, n)}
	out, grad := harness.Alloc[float32](env, n*width), harness.Alloc[float32](env, n*width)
	acc.Fill(env.Stream, grad, -1)
	var peak, firstID int64
	var peaks []int64 // after each run
	run := func() error {
		for range l2Rows / 2 / n {
			for i := range ids {
				if ids[i] = (t.Step()*int64(n) + int64(i)) * gap; gap == 0 {
					ids[i] = env.Rand.Int64N(rows)
				}
			}
			if t.Step() == 0 {
				firstID = ids[0]
			}
			acc.Upload(env.Stream, b.IDs, ids)
			step(env, t, b, out, grad)
			harness.Require(env.Stream.Sync(env.Ctx))
			peak = max(peak, harness.Must(residentBytes()))
		}
		if peaks = append(peaks, peak); len(peaks)%commitEvery == 0 {
			return t.Commit(env.Ctx, nil)
		}
		return nil
	}
	check := func() error {
		first := harness.Must(readRows(env, t, 0, []int64{firstID}))
		return harness.Equal(first[:1], []float32{1})
	}
	return harness.Case{Ours: harness.Contender{Run: harness.WallTime(run), Check: check}, Figures: func() map[string]float64 {
		budget := float64((l1Rows+l2Rows)*width*4 + storeMemory)
		return map[string]float64{
			"memory_over_budget": float64(peak-start) / budget, "at_halfway": float64(peaks[len(peaks)/2]-start) / budget,
			"rows_trained": float64(t.Step() * int64(n)),
		}
	}}, nil
}
