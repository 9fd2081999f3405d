package lanes

import (
	"go/token"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// Costs are times, in units of a simple scalar instruction, of which a core runs about four in a cycle.
// They are rough figures for the slower of recent Intel and AMD cores.
const (
	branchCost   = 1.2
	mispredicted = 8  // on average, for a branch on data
	libraryCost  = 60 // of a function of C's
	atomicCost   = 70
	laneLoopCost = 4
	reloadCost   = 20 // of a vector that was stored in pieces
	cycleCost    = 3  // of waiting for a result, when some other work overlaps it
	hiddenCycles = 2  // of a scalar round, since one short loop overlaps the next
	loadCycles   = 12 // many miss the first cache
	gatherCycles = 26

	window = 80 // the instructions that a core can hold while they wait

	unknownTrips = 24
	wrongGuesses = 0.1 // how often an index that is usually linear is not
)

// An estimate is a cost at each level.
type estimate [ir.Levels]float64

// vectorCosts has the operations of the prelude that cost more or less than most, by a prefix of their name.
var vectorCosts = []struct {
	prefix string
	cost   estimate
}{
	{"as_", estimate{}},
	{"lesser", estimate{1.5, 1.5, 2}},
	{"gather_u32", estimate{12, 26, 70}}, {"gather_f32", estimate{12, 26, 70}}, {"gather", estimate{6, 12, 38}},
	{"collect", estimate{14, 30, 80}}, {"safe", estimate{16, 28, 0}}, {"pick", estimate{5, 5, 0}}, {"mul_high", estimate{10, 10, 14}},
	{"scatter_u32", estimate{24, 48, 100}}, {"scatter_f32", estimate{24, 48, 100}}, {"scatter", estimate{14, 26, 55}},
	{"load", estimate{3, 2, 3}}, {"store", estimate{4, 4, 5}},
	{"div_f32", estimate{12, 18, 42}}, {"div", estimate{16, 28, 64}},
	{"sqrt_f32", estimate{16, 24, 70}}, {"sqrt", estimate{28, 40, 100}},
	{"floor", estimate{30, 3, 4}}, {"ceil", estimate{30, 3, 4}}, {"trunc", estimate{30, 3, 4}}, {"rint", estimate{30, 3, 4}}, {"fma", estimate{60, 2, 2}},
	{"mul_low", estimate{8, 3, 4}}, {"mul_wide", estimate{10, 10, 8}}, {"product_i32", estimate{10, 2, 2}}, {"quotient", estimate{14, 10, 14}},
	{"blend", estimate{4, 3, 2}}, {"min", estimate{5, 1.3, 2}}, {"max", estimate{5, 1.3, 2}},
	{"lt_i64", estimate{10, 2, 3}}, {"le_i64", estimate{10, 3, 3}}, {"lt_u64", estimate{10, 4, 3}}, {"le_u64", estimate{10, 5, 3}},
	{"eq_i64", estimate{6, 1.3, 3}}, {"eq_u64", estimate{6, 1.3, 3}}, {"lt_u32", estimate{4, 3, 3}}, {"le_u32", estimate{4, 3, 3}},
	{"shr_i64", estimate{6, 5, 2}},
	{"i64_from", estimate{8, 18, 2}}, {"u64_from", estimate{16, 32, 2}},
	{"f64_from_i64", estimate{7, 7, 2}}, {"f64_from_u64", estimate{7, 7, 2}}, {"f32_from_u32", estimate{7, 7, 2}},
	{"f32_from_f64", estimate{6, 9, 12}}, {"i32_from_f64", estimate{6, 9, 12}}, {"f64_from", estimate{3, 3, 4}},
	{"pack", estimate{1.5, 4, 3}}, {"extend_mask", estimate{1.5, 3, 0}}, {"extend", estimate{3, 3, 3}},
	{"splat", estimate{2, 1.5, 2}}, {"any", estimate{2, 2, 3}},
}

func costOf(operation string) estimate {
	for _, c := range vectorCosts {
		if strings.HasPrefix(strings.TrimPrefix(operation, "suri_v"), c.prefix) {
			return c.cost
		}
	}
	return estimate{1.3, 1.3, 2}
}

// scalarCost returns that of one operation on atoms.
func scalarCost(e *ir.Expr) float64 {
	isFloat, wide := e.Type.Kind == ir.Float, float64(e.Type.Size)/8
	switch name := strings.TrimSuffix(e.Name, "f"); {
	case len(e.Args) == 0, e.Op == ir.Not, e.Op == ir.Convert && !isFloat && e.Args[0].Type.Kind != ir.Float:
		return 0
	case e.Op == ir.Mul && !isFloat && e.Args[1].Op == ir.Const && e.Args[1].Bits <= 8: // a part of an address
		return 0
	case e.Op == ir.Div && isFloat:
		return 8 + 8*wide
	case (e.Op == ir.Div || e.Op == ir.Rem) && e.Args[1].Op == ir.Const:
		return 4
	case e.Op == ir.Div || e.Op == ir.Rem:
		return 14
	case (e.Op == ir.Min || e.Op == ir.Max) && isFloat:
		return 5
	case name == "sqrt":
		return 8 + 20*wide
	case e.Op == ir.Call && !strings.HasPrefix(name, "suri_") && instructions[name] == "" && name != "fabs" && name != "copysign":
		return libraryCost
	case strings.Contains(name, "_bits_"):
		return 1
	case isFloat || e.Op == ir.Min || e.Op == ir.Max || e.Op == ir.Convert:
		return 1.2
	}
	return 1
}

// charge adds the cost of a scalar instruction, or of an estimate, at the code in hand.
func (e *emitter) charge(cost float64) { e.chargeLevels(estimate{cost, cost, cost}) }

func (e *emitter) chargeLevels(cost estimate) {
	for level := range e.cost {
		e.cost[level] += e.out.weight * cost[level]
	}
}

// chargeLanes adds a cost for each lane.
func (e *emitter) chargeLanes(cost float64) {
	for level := range ir.Levels {
		e.cost[level] += e.out.weight * cost * float64(e.packs*level.VectorBytes()/4)
	}
}

func (r *round) tripsOf(label *ir.Label) float64 {
	if trips, ok := r.trips[label]; ok {
		return float64(trips)
	}
	return unknownTrips
}

// idle returns how many times the average lane's rounds a loop runs, when it waits for the slowest.
func (e *emitter) idle() float64 { return 1.2 + 0.1*float64(e.packs) }

// likelihood returns how often each side of s runs for one round.
func (r *round) likelihood(s *ir.If) (then, otherwise float64) {
	switch {
	case len(s.Then) == 1 && ir.FinalExit(s.Then) != nil, r.rare[s.Cond.Var], ir.Count[*ir.Fault](s.Then) > 0 && len(s.Then) < 8:
		return 0, 1
	default:
		return 0.5, 0.5
	}
}

// someLane returns how often some lane of a gang takes a side of a branch, if one round does so often.
func someLane(likelihood float64) float64 { return min(1, 1.5*likelihood) }

// scalarTime estimates the cost of list as scalar code. speedUp gives what the C compiler makes of a loop.
func (n *narrowing) scalarTime(list []ir.Stmt, trips float64, speedUp func(token.Pos) float64) (total float64) {
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Decl:
			total += scalarCost(s.Init)
		case *ir.Assign:
			if s.Dst.Op == ir.Deref {
				total += 2
			}
		case *ir.Check:
			if n.shapes.Of(s.A).Varying && !n.passes(s) { // the others are hoisted, and some of these
				total += branchCost / 2
			}
		case *ir.Effect:
			total += map[bool]float64{true: atomicCost, false: 2}[s.Name != accumulate && s.Name != clearSpace]
		case *ir.If:
			then, otherwise := n.likelihood(s)
			if total += branchCost; then > 0 && n.erratic(s.Cond) && ir.FinalExit(s.Then) == nil && (n.needsLanes(s.Then) || n.needsLanes(s.Else)) {
				total += mispredicted
			}
			total += then*n.scalarTime(s.Then, trips, speedUp) + otherwise*n.scalarTime(s.Else, trips, speedUp)
		case *ir.Block:
			total += n.scalarTime(s.Body, n.tripsOf(s.Label), speedUp)
		case *ir.Loop:
			round := max(n.scalarTime(s.Body, unknownTrips, speedUp), cycleCost*(n.recurrence(s, loadCycles)-hiddenCycles))
			total += trips * round / speedUp(s.Pos)
		}
	}
	return total
}

// erratic reports whether the condition depends on a lane's data, and not just on its index.
func (n *narrowing) erratic(cond *ir.Expr) bool {
	return cond.Expanded().Any(func(e *ir.Expr) bool {
		return (e.Op == ir.Deref || e.Op == ir.Ref && e.Var.Mutable && e.Type != ir.Bool) && n.shapes.Of(e).Varying
	})
}
