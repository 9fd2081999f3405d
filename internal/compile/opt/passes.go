package opt

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/lanes"
	"github.com/suri/suri/internal/runtime/interval"
)

// passes lists every pass, in the order in which they run. One may stand twice.
var passes = []pass{
	{name: "dead-code", run: removeDeadCode, required: true},
	{name: "pointers", run: checkPointers, required: true},
	{name: "counted-loops", run: countLoops},
	{name: "prove-checks", run: proveChecks, after: []string{"counted-loops"}},
	{name: "dead-code", run: removeDeadCode, required: true},

	{name: "split-strides", run: splitOnStrides, on: cpu, after: []string{"prove-checks"}},
	{name: "cost", run: estimateCost, on: cpu, required: true},
	{name: "rivals", run: findRivals, on: cpu, after: []string{"cost"}},
	{name: "lanes", run: spreadOverLanes, on: cpu, after: []string{"cost", "rivals"}},
	{name: "keep-rounding", run: keepRounding, on: cpu, required: true},
	{name: "unroll", run: unrollShortLoops, on: cpu},

	{name: "fix-trips", run: fixTrips, on: plainGPU, after: []string{"counted-loops"}},
	{name: "relax-awaits", run: relaxAwaits, on: gpu},
	{name: "gather-atomics", run: gatherAtomics, on: gpu},
	{name: "alignment", run: findAlignment, on: gpu, required: true},
	{name: "registers", run: unrollForRegisters, on: gpu},
	{name: "tile-grid", run: tileGrid, on: gpu},
	{name: "assume-checks", run: assumeChecks, on: plainGPU, after: []string{"tile-grid"}},
	{name: "prefetch", run: prefetchBehindChecks, on: plainGPU, after: []string{"assume-checks"}},
	{name: "batch-rounds", run: batchRounds, on: gpu, after: []string{"assume-checks"}},
	{name: "batch-gathers", run: batchGathers, on: plainGPU, after: []string{"assume-checks", "registers"}},

	{name: "hoist-checks", run: hoistChecks, after: []string{"unroll", "registers"}},

	{name: "vectorise", run: vectorise, on: cpu, after: []string{"hoist-checks", "cost"}},
	{name: "independence", run: testIndependence, on: cpu, after: []string{"vectorise"}},
	{name: "estimate-roots", run: estimateRoots, on: cpu, after: []string{"vectorise"}},
	{name: "distribute", run: distributeLoops, on: cpu, after: []string{"unroll", "hoist-checks"}},
	{name: "split-copies", run: splitCopies, on: cpu, after: []string{"unroll"}},
	{name: "strip-mine", run: stripMine, on: cpu, after: []string{"vectorise"}},
	{name: "join-strides", run: joinOnStrides, on: cpu, required: true, after: []string{"split-strides", "strip-mine"}},
	{name: "vector-levels", run: findScalar, on: cpu, after: []string{"join-strides"}},

	{name: "pipeline", run: pipelineLoops, on: gpu, after: []string{"hoist-checks"}},
	{name: "limit-unrolling", run: limitUnrolling, on: gpu, after: []string{"registers"}},
	{name: "watch-faults", run: watchForFaults, on: gpu, required: true, after: []string{"counted-loops"}},
	{name: "gpu-remarks", run: remarkOnGPU, on: gpu, after: []string{"hoist-checks", "watch-faults"}},
	{name: "watch-seldom", run: watchSeldom, on: plainGPU, after: []string{"watch-faults"}},
	{name: "combine-checks", run: combineChecks, on: plainGPU, after: []string{"hoist-checks"}},
	{name: "single-round", run: endAfterOneRound, on: plainGPU, after: []string{"batch-rounds"}},
	{name: "dead-code", run: removeDeadCode, required: true},
	{name: "narrow", run: narrowIntegers, on: plainGPU, after: []string{"combine-checks", "single-round", "watch-faults"}},
	{name: "assume-strides", run: assumeStrides, on: gpu, after: []string{"narrow"}},
	{name: "restrict", run: restrictBuffers, on: plainGPU, after: []string{"narrow"}},
	{name: "bound-threads", run: boundThreadIndex, on: gpu},

	{name: "dead-code", run: removeDeadCode, required: true},
	{name: "stack-slots", run: shareStackSlots, required: true}, // last: it hides that variables are apart
}

// A pass rewrites a kernel, and keeps its meaning.
type pass struct {
	name     string
	run      func(*unit)
	on       func(*ir.Func) bool // nil for all kernels
	required bool                // the result is wrong without it
	after    []string            // the passes whose work it builds on, or would spoil
}

func cpu(fn *ir.Func) bool { return !fn.Target.SIMT() }
func gpu(fn *ir.Func) bool { return fn.Target.SIMT() }

// plainGPU leaves out the kernels that work on Shared or Private tiles. Their authors have shared
// out the registers and ordered the loads already, and they lose more by a change than they gain.
func plainGPU(fn *ir.Func) bool { return gpu(fn) && len(fn.Regions) == 0 }

// A unit is a kernel on its way through the passes.
type unit struct {
	*ir.Func
	Options
	assumptions
	report report
	Tuning Tuning

	rivals   map[*ir.Var]lanes.Rivals // of each spreading loop, by its counter
	verdicts map[token.Pos]verdict    // of the pass lanes, on each loop
	general  *generalVersion          // between split-strides and join-strides
}

// Tuning is what the compiler has learnt about how to size a kernel's launches.
type Tuning struct {
	Cost   int // on the CPU: see kernel.Kernel
	Unroll int // this and the rest are for the GPU

	TileCols    int
	Assumptions interval.Program
}

// Options say how to run the passes.
type Options struct {
	Errors  *diag.List
	Remarks *diag.List // what became of each loop
	Disable []string   // passes to leave out

	// Observe, if not nil, is shown the kernel as it was lowered, and again after each pass.
	Observe func(pass string, fn *ir.Func)
}

// Optimise runs the passes on fn.
func Optimise(fn *ir.Func, options Options) Tuning {
	u := &unit{Func: fn, Options: options, assumptions: newAssumptions(), report: newReport(fn.Body)}
	u.observe("lower")
	for _, p := range passes {
		if u.general != nil {
			u.general.run(p)
		}
		u.run(p)
	}
	u.Tuning.Assumptions = u.program
	return u.Tuning
}

func (u *unit) run(p pass) {
	if (p.on == nil || p.on(u.Func)) && !slices.Contains(u.Disable, p.name) {
		p.run(u)
		u.observe(p.name)
	}
}

func (u *unit) observe(pass string) {
	if u.Observe != nil {
		u.Observe(pass, u.Func)
	}
}

// Passes returns the names of the passes, in the order in which they first run.
func Passes() (names []string) {
	for _, p := range passes {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// CanDisable returns an error unless name is that of an optional pass.
func CanDisable(name string) error {
	switch i := slices.IndexFunc(passes, func(p pass) bool { return p.name == name }); {
	case i < 0:
		return fmt.Errorf("there is no pass %q; surigen -passes lists them", name)
	case passes[i].required:
		return fmt.Errorf("the pass %s is required, and cannot be disabled", name)
	}
	return nil
}
