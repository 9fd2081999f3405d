package harness

import "github.com/suri/suri/acc"

// Kernel returns the contender that enqueue launches, whose result is in out.
func Kernel[T any](e *Env, enqueue func(), out acc.Buffer[T], check func(got []T) error) Contender {
	return Contender{Run: e.Timed(enqueue), Check: func() error {
		got, err := Download(e, out)
		if err != nil {
			return err
		}
		return check(got)
	}}
}

// A Program is a baseline that is written twice, as openmp/Name.c and
// cuda/Name.cu among the peers' sources. Its one output is called "out".
type Program struct {
	Name           string
	Defines        []string // macros, as NAME=value
	FastMath       bool     // as the kernel has it: allows fused and approximate arithmetic
	Params, Inputs map[string]any
}

// Native returns the contender that runs the version of p for this back end,
// whose result has n elements.
func Native[T any](e *Env, p Program, n int, check func(got []T) error) Contender {
	peer := Peer{Name: "OpenMP", Source: "openmp/" + p.Name + ".c", Params: p.Params, Inputs: p.Inputs}
	exact, fast := "-ffp-contract=off", "-ffast-math"
	if e.CUDA() {
		peer.Name, peer.Source = "CUDA C++", "cuda/"+p.Name+".cu"
		exact, fast = "--fmad=false", "--use_fast_math"
	}
	if peer.Flags = []string{exact}; p.FastMath {
		peer.Flags = []string{fast}
	}
	for _, define := range p.Defines {
		peer.Flags = append(peer.Flags, "-D"+define)
	}
	got := make([]T, n)
	peer.Outputs = map[string]any{"out": got}
	peer.Check = func() error { return check(got) }
	return e.Peer(peer)
}
