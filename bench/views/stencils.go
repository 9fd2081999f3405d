package views

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/stream"
)

type (
	buffer = acc.Buffer[float32]

	// A launcher runs a stencil over a square or a cube with n cells a side.
	launcher func(s stream.Stream, out, in buffer, n int)
)

func init() {
	register2("star2", launchStar2, launchFlatStar2)
	register2("diffuse2", launchDiffuse2, launchFlatDiffuse2)
	register3("star3", launchStar3, launchFlatStar3)
	register3("box3", launchBox3, launchFlatBox3)
}

func register2(name string, views func(stream.Stream, acc.Grid, acc.View2[float32], acc.View2[float32]), flat func(stream.Stream, acc.Grid, buffer, buffer, int, int)) {
	register(name, 2, 4096, 250, func(s stream.Stream, out, in buffer, n int) {
		views(s, acc.Over(out.Len()), acc.View2Of(out, n, n), acc.View2Of(in, n, n))
	}, func(s stream.Stream, out, in buffer, n int) { flat(s, acc.Over(out.Len()), out, in, n, n) })
}

func register3(name string, views func(stream.Stream, acc.Grid, acc.View3[float32], acc.View3[float32]), flat func(stream.Stream, acc.Grid, buffer, buffer, int, int, int)) {
	register(name, 3, 322, 42, func(s stream.Stream, out, in buffer, n int) {
		views(s, acc.Over(out.Len()), acc.View3Of(out, n, n, n), acc.View3Of(in, n, n, n))
	}, func(s stream.Stream, out, in buffer, n int) { flat(s, acc.Over(out.Len()), out, in, n, n, n) })
}

// register adds a stencil on a large grid, and on one core with a grid that stays in its cache.
// There the lines are short and memory hides nothing.
func register(name string, rank, large, small int, views, flat launcher) {
	harness.Register(harness.Workload{Name: "hpc/views/" + name, Setup: setup(rank, large, 1, views, flat)})
	harness.Register(harness.Workload{Name: "hpc/views/" + name + "-in-cache", Backend: "cpu", OneCore: true, Setup: setup(rank, small, 50, views, flat)})
}

func setup(rank, side, repeats int, views, flat launcher) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		n, times, cells := env.Size(side, 19), env.Size(repeats, 1), 1
		for range rank {
			cells *= n
		}
		// Both use the same memory, since where that lies can matter more than what is measured.
		out, in := harness.Alloc[float32](env, cells), harness.Upload(env, harness.Uniform[float32](env, cells))
		result := func(launch launcher) ([]float32, error) {
			acc.Fill(env.Stream, out, 0)
			launch(env.Stream, out, in, n)
			return harness.Download(env, out)
		}
		want, err := result(flat)
		contender := func(name string, launch launcher) harness.Contender {
			run := env.TimedBusy(func() {
				for range times {
					launch(env.Stream, out, in, n)
				}
			})
			return harness.Contender{Name: name, Run: run, Check: func() error {
				got, err := result(launch)
				if err != nil {
					return err
				}
				return harness.Equal(got, want)
			}}
		}
		return harness.Case{Ours: contender("", views), Baseline: contender("flat indices", flat), Bytes: int64(times * 2 * 4 * cells)}, err
	}
}
