package harness

import "github.com/suri/suri/acc"

// Kernel returns the contender that enqueue launches, whose result is in out.
func Kernel[T any](e *Env, enqueue func(), out acc.Buffer[T], check func(got []T) error) Contender {
	return Contender{Run: e.Timed(enqueue), Check: func() error { return check(Must(Download(e, out))) }}
}

// BusyKernel is [Kernel], timed by [Env.TimedBusy].
func BusyKernel[T any](e *Env, enqueue func(), out acc.Buffer[T], check func(got []T) error) Contender {
	c := Kernel(e, enqueue, out, check)
	c.Run = e.TimedBusy(enqueue)
	return c
}

// A Program is a baseline that is written twice, as openmp/Name.c and
// cuda/Name.cu among the peers' sources. Its one output is called "out".
type Program struct {
	Name     string
	Defines  []string // macros, as NAME=value
	FastMath bool     // as the kernel has it: allows fused and approximate arithmetic
}

// Builds returns the version in OpenMP and then the one in CUDA C++.
func (p Program) Builds() []Build {
	build := func(source, exact, fast string) Build {
		b := Build{source, []string{exact}}
		if p.FastMath {
			b.Flags[0] = fast
		}
		for _, define := range p.Defines {
			b.Flags = append(b.Flags, "-D"+define)
		}
		return b
	}
	return []Build{
		build("openmp/"+p.Name+".c", "-ffp-contract=off", "-ffast-math"),
		build("cuda/"+p.Name+".cu", "--fmad=false", "--use_fast_math"),
	}
}

// Values are a peer's parameters or its inputs, by name.
type Values = map[string]any

// Native returns the contender that runs the version of p for this back end,
// whose result has n elements.
func Native[T any](e *Env, p Program, params, inputs Values, n int, check func(got []T) error) Contender {
	name, build := "OpenMP", p.Builds()[0]
	if e.CUDA() {
		name, build = "CUDA C++", p.Builds()[1]
	}
	got := make([]T, n)
	return e.Peer(Peer{
		Name: name, Source: build.Source, Flags: build.Flags, Params: params, Inputs: inputs,
		Outputs: Values{"out": got}, Check: func() error { return check(got) },
	})
}
