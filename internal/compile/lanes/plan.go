package lanes

import (
	"fmt"
	"go/token"
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

const (
	shortGangs     = 1.3 // what it costs that cuts leave lanes empty
	sureGain       = 5   // times the rivals': a lower estimate may be wrong by enough to lose
	maxCarried     = 10  // registers, of the 16 that AVX2 has
	maxInterleaved = 500 // statements in a routine of several packs
	fewTrips       = 4   // of a loop that a core overlaps with what follows, as if it were unrolled
)

// A Loop is a spreading loop that holds no other.
type Loop struct {
	Checked *ir.For
	Fast    *ir.For  // the same without some checks
	Guard   *ir.Expr // holds if those would pass
}

// Rivals says what else could become of a loop.
type Rivals struct {
	// Gain is how many times as fast as scalar code lanes must be, at each level.
	// If it is nil, lanes are used at every level and for any number of rounds.
	Gain []float64
	// Vectorised has the inner loops that the C compiler would vectorise.
	Vectorised map[token.Pos]bool
}

// An Obstacle is what keeps a loop out of lanes.
type Obstacle struct {
	Pos    token.Pos // of the line that does it, or none if Reason speaks of the loop
	Reason string
}

func refuse(pos token.Pos, format string, args ...any) {
	panic(&Obstacle{pos, fmt.Sprintf(format, args...)})
}

// A Result is a loop that runs in lanes.
type Result struct {
	Stmts   []ir.Stmt // to stand in its place
	Routine *ir.Routine
	Gain    [ir.Levels]float64 // an estimate
}

// Plan puts loop in lanes at the levels where that is the fastest way, or says why there are none.
func Plan(fn *ir.Func, loop Loop, rivals Rivals) (result *Result, obstacle *Obstacle) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if obstacle, ok = r.(*Obstacle); !ok {
				panic(r)
			}
		}
	}()
	sums := findReductions(loop.Checked)
	fast := reduceInLanes(loop.Fast, sums)
	fast.Body = reshape(fast.Body)
	r := flatten(fn, fast)
	shapes := r.findShapes(nil)
	r.requireIndependence(shapes)
	n := narrow(r, shapes)
	routine, e := cheapest(n)
	cut := false
	if shapes, limits := r.findCuts(shapes); limits != nil && len(sums) == 0 { // a reduction needs whole gangs
		other := narrow(r, shapes)
		other.limits = limits
		if r, better := cheapest(other); shortGangs*better.laneCost() < e.laneCost() {
			routine, e, cut = r, better, true
		}
	}

	result = &Result{Routine: routine}
	for level := range ir.Levels {
		scalar := branchCost + n.scalarTime(r.body, unknownTrips, func(pos token.Pos) float64 {
			if rivals.Vectorised[pos] {
				return float64(level.VectorBytes()) / 4
			}
			return 1
		})
		result.Gain[level] = scalar * float64(routine.Lanes(level)) / e.cost[level]
		if rivals.Gain == nil {
			result.Gain[level] = math.Inf(1)
		}
		routine.At[level] = rivals.Gain == nil || result.Gain[level] >= rivals.Gain[level]+e.doubt(routine)
	}
	if routine.SSE2 = rivals.Gain == nil; !routine.SSE2 {
		routine.At[ir.AVX512] = routine.At[ir.AVX512] && (routine.At[ir.AVX2] || result.Gain[ir.AVX512] > 1.25*rivals.Gain[ir.AVX512])
		routine.Races = cut || result.Gain[ir.AVX2] < sureGain*rivals.Gain[ir.AVX2]
	}
	if !slices.Contains(routine.At[:], true) {
		e.explain()
	}
	result.Stmts = sums.Around(e.call(result, loop.Guard, reduceOneByOne(loop.Checked, sums)))
	return result, nil
}

// doubt returns what more the routine must gain to be worth compiling. A loop that only looks up and
// moves integers mostly waits for memory, which the estimate leaves out.
func (e *emitter) doubt(routine *ir.Routine) float64 {
	floats := ir.Any(e.body, func(x *ir.Expr) bool { return len(x.Args) > 0 && x.Args[0].Type.Kind == ir.Float })
	if floats || len(e.expenses) == 0 {
		return 0
	}
	return 0.6 + float64(ir.Count[ir.Stmt](routine.Body))/200
}

// laneCost weighs the routine's cost for a round at the levels that most processors have.
func (e *emitter) laneCost() float64 {
	return (2*e.cost[ir.AVX2] + e.cost[ir.AVX512]) / float64(e.packs)
}

// cheapest tries masks of both sizes, and more packs for as long as that hides latency or shares scalar work.
func cheapest(n *narrowing) (*ir.Routine, *emitter) {
	routine, best := emit(n, 1, 4)
	if r, e := emit(n, 1, 8); e.laneCost() < best.laneCost() {
		routine, best = r, e
	}
	for packs := 2; packs*ir.AVX512.VectorBytes()/4 <= maxLanes && (packs == 2 || n.hasLongLoop()); packs *= 2 {
		r, e := emit(n, packs, best.maskSize)
		if e.laneCost() > 0.88*best.laneCost() || e.carried > maxCarried || ir.Count[ir.Stmt](r.Body) > maxInterleaved {
			break
		}
		routine, best = r, e
	}
	return routine, best
}

// hasLongLoop reports whether r has a loop that may take more than a few trips. Only that pays for
// the lanes that more than two packs leave empty, at the end of each line of a grid.
func (r *round) hasLongLoop() bool {
	loops := ir.Count[*ir.Loop](r.body)
	for b := range ir.Each[*ir.Block](r.body) {
		if r.tripsOf(b.Label) <= fewTrips {
			loops--
		}
	}
	return loops > 0
}

// call returns statements that call the routine, and leave the rest to the scalar loop.
func (e *emitter) call(result *Result, checks *ir.Expr, scalar *ir.For) []ir.Stmt {
	routine := result.Routine
	fewest := ir.Index(math.MaxInt64) // rounds that pay for a gang
	for level := range ir.Levels {
		if rounds := math.Ceil(float64(routine.Lanes(level)) * min(1, 1.5/result.Gain[level])); routine.At[level] {
			here := ir.Binary(ir.Eq, ir.Prelude(ir.VectorLevel, ir.I64), ir.Index(int64(level)))
			fewest = ir.Prelude("suri_choose_i64", ir.I64, here, ir.Index(int64(rounds)), fewest)
		}
	}
	guard := ir.Conjunction(scalar.Lo.Less(scalar.Hi), ir.Binary(ir.Le, fewest, scalar.Hi.Minus(scalar.Lo)), e.assumed(scalar.Hi), e.onBuffers(), checks)

	next := &ir.Var{Name: "next", Type: ir.I64, Mutable: true}
	reached := &ir.Var{Name: "reached", Type: ir.I64}
	first := &ir.Var{Name: "first", Type: ir.I64, NonNegative: true}
	rest := *scalar
	rest.Lo = first.Expr()
	return []ir.Stmt{
		&ir.Decl{Var: next, Init: scalar.Lo},
		&ir.If{Cond: guard, Then: []ir.Stmt{
			&ir.Effect{Result: reached, Name: "lanes", Args: append([]*ir.Expr{scalar.Lo, scalar.Hi}, e.args...), Routine: routine, Pos: scalar.Pos},
			&ir.Assign{Dst: next.Expr(), Src: reached.Expr()},
		}},
		&ir.Decl{Var: first, Init: next.Expr()},
		&rest,
	}
}
