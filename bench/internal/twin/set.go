package twin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/suri/suri/bench/internal/harness"
)

// A Set is the name of a group of workloads, and of the folder among the peers' sources that holds their twins.
type Set string

// A Setup makes a kernel's arguments, and returns the function that launches it.
type Setup func(c *Case) (launch func())

// Add registers a workload that runs beside its twin in OpenMP or CUDA C++.
func (s Set) Add(kernel string, setup Setup) {
	openmp, cuda := harness.Build{Source: string(s) + "/openmp.c"}, harness.Build{Source: string(s) + "/cuda.cu"}
	harness.Register(harness.Workload{
		Name: string(s) + "/" + kernel, Set: string(s), Builds: []harness.Build{openmp, cuda},
		Warm: func(env *harness.Env) { setup(newCase(env))() },
		Setup: func(env *harness.Env) (harness.Case, error) {
			peer := harness.Peer{Name: "OpenMP", Source: openmp.Source, Kernel: kernel}
			if env.CUDA() {
				peer.Name, peer.Source = "CUDA C++", cuda.Source
			}
			return contest(env, setup, peer), nil
		},
	})
}

// AddWithISPC is like [Set.Add], and also registers a workload under "ispc/" that
// runs on one core beside the twin in ISPC.
func (s Set) AddWithISPC(kernel string, setup Setup) {
	s.Add(kernel, setup)
	builds := map[string]harness.Build{}
	for level, target := range ispcTargets {
		builds[level] = harness.Build{Source: string(s) + "/ispc.ispc", Flags: []string{"--target=" + target}}
	}
	harness.Register(harness.Workload{
		Name: "ispc/" + string(s) + "/" + kernel, Set: "ispc/" + string(s), Backend: "cpu", OneCore: true,
		Builds: slices.Collect(maps.Values(builds)),
		Setup: func(env *harness.Env) (harness.Case, error) {
			level := env.Acc.Info().VectorLevel
			build, ok := builds[level]
			if !ok {
				return harness.Case{}, fmt.Errorf("%w: the native executor with AVX2 or AVX-512", harness.ErrMissing)
			}
			return contest(env, setup, harness.Peer{Name: "ISPC, " + level, Source: build.Source, Flags: build.Flags, Kernel: kernel}), nil
		},
	})
}

// ispcTargets gives each of Suri's vector levels the target whose gang fills one register with float32.
var ispcTargets = map[string]string{"avx2": "avx2-i32x8", "avx512": "avx512skx-i32x16"}

// contest pits the kernel against peer. Outputs are taken after the first run of
// each, since further runs of a kernel that updates its input let rounding grow.
func contest(env *harness.Env, setup Setup, peer harness.Peer) harness.Case {
	c := newCase(env)
	launch := setup(c)
	peer.Params, peer.Inputs, peer.Outputs = c.params, c.inputs, harness.Values{}
	for name, out := range c.outputs {
		peer.Outputs[name] = out.theirs()
	}
	collected := false
	peer.Check = func() error { collected = true; return nil }
	baseline := env.Peer(peer)

	each := func(f func(output) error) error {
		for name, out := range c.outputs {
			if err := f(out); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
	check := func() error {
		if !collected { // the twin is missing
			return each(output.written)
		}
		return each(func(out output) error { return out.agrees(c.Tolerance, c.Strays) })
	}
	return harness.Case{
		Ours:     harness.Contender{Run: afterFirst(env.TimedBusy(launch), func() error { return each(output.download) }), Check: check},
		Baseline: harness.Contender{Name: peer.Name, Run: afterFirst(baseline.Run, baseline.Check), Check: harness.IsReference},
	}
}

// afterFirst returns a run that calls f after its first success.
func afterFirst(run func() (time.Duration, error), f func() error) func() (time.Duration, error) {
	first := true
	return func() (time.Duration, error) {
		took, err := run()
		if err == nil && first {
			first, err = false, f()
		}
		return took, err
	}
}
