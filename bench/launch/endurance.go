package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func init() {
	harness.Register(harness.Workload{Name: "launch/endurance", Setup: endurance})
}

// endurance runs ten million operations after a first two million, and reports
// what the process gained in that time. A driver's handles show as resident memory.
func endurance(env *harness.Env) (harness.Case, error) {
	const opsPerRound = 10
	rounds, c := env.Size(2_000_000, 1000)/opsPerRound, newCounter(env)
	s, other := env.Stream, newStream(env, stream.High)
	var first, last map[string]float64
	runs := 0
	run := harness.WallTime(func() error {
		for round := range rounds {
			scratch := acc.AllocOn[int64](s, 1)
			acc.Fill(s, scratch, 1)
			scratch.Free()
			c.launch(s)
			other.Wait(s.Record())
			gate, open := event.New()
			open(nil)
			s.Wait(gate)
			if round%100 == 0 {
				other.HostFunc(func(context.Context) error { return nil })
			} else {
				other.Record()
			}
			if err := cmp.Or(s.Throttle(env.Ctx), other.Throttle(env.Ctx)); err != nil {
				return err
			}
		}
		err := cmp.Or(s.Sync(env.Ctx), other.Sync(env.Ctx))
		if runs, last = runs+1, footprint(); runs == 1 {
			first = last
		}
		return err
	})
	figures := func() map[string]float64 {
		gained := map[string]float64{"million_ops": float64((runs-1)*rounds*opsPerRound) / 1e6}
		for name := range last {
			gained[name+"_gained"] = last[name] - first[name]
		}
		return gained
	}
	return harness.Case{Ours: harness.Contender{Run: run, Check: c.check}, Figures: figures}, nil
}

func footprint() map[string]float64 {
	runtime.GC() // pools take two collections to empty
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	sizes := map[string]float64{
		"heap_kib": float64(stats.HeapAlloc) / 1024,
		"threads":  float64(pprof.Lookup("threadcreate").Count()),
	}
	var total, resident int
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &total, &resident)
		sizes["resident_kib"] = float64(resident*os.Getpagesize()) / 1024
	}
	return sizes
}
