package analysis_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
	"github.com/suri/suri/internal/runtime/race"
)

// A sampler makes random integer expressions over a kernel's arguments and loop counters, and a value for each.
type sampler struct {
	*rand.Rand
	args   *ir.Var
	words  [4]int64
	loops  []*ir.For
	values map[*ir.Var]*ir.Expr
}

var integers = []*ir.Type{ir.I8, ir.U8, ir.I32, ir.U32, ir.I64, ir.I64, ir.U64}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (s *sampler) constant(t *ir.Type) *ir.Expr {
	near := pick[int64](s.Rand, 0, 0, 0, 7, 64, 128, 256, 1<<15, 1<<31, -1<<31, 1<<32, 1<<61, -1<<61, math.MaxInt64)
	return ir.Int(t, near+s.Int64N(5)-2)
}

func (s *sampler) expr(t *ir.Type, depth int) *ir.Expr {
	switch kind := s.IntN(6); {
	case depth > 0 && kind == 0:
		return ir.Cast(t, s.expr(pick(s.Rand, integers...), depth-1))
	case depth > 0:
		op, right := pick(s.Rand, ir.Add, ir.Sub, ir.Add+ir.Op(s.IntN(int(ir.Max-ir.Add)+1)), ir.Add+ir.Op(s.IntN(int(ir.Max-ir.Add)+1))), t
		if op == ir.Shl || op == ir.Shr {
			right = ir.U64
		}
		return ir.Binary(op, s.expr(t, depth-1), s.expr(right, s.IntN(depth)))
	case kind < 2:
		return s.constant(t)
	case kind < 3:
		return ir.Cast(t, s.args.Expr().At(ir.Index(s.Int64N(4))))
	case kind < 5 && len(s.loops) > 0:
		return ir.Cast(t, pick(s.Rand, s.loops...).Var.Expr())
	}
	lo, hi := s.expr(t, 0), s.constant(t)
	if !s.value(lo.Less(hi)).Is(1) {
		return lo
	}
	v := &ir.Var{Name: "i", Type: t}
	s.loops, s.values[v] = append(s.loops, &ir.For{Var: v, Lo: lo, Hi: hi, Step: ir.Int(t, 1)}), pick(s.Rand, s.value(lo), hi.Minus(ir.Int(t, 1)))
	return v.Expr()
}

func (s *sampler) value(e *ir.Expr) *ir.Expr {
	return e.Rewrite(func(e *ir.Expr) *ir.Expr {
		if offset, ok := e.ArgOffset(); ok {
			return ir.Index(s.words[offset/8])
		}
		return s.values[e.Var]
	})
}

// under returns body under a random condition that holds for the sample.
func (s *sampler) under(body []ir.Stmt) []ir.Stmt {
	t := pick(s.Rand, integers...)
	a, b := s.expr(t, s.IntN(2)), s.expr(t, s.IntN(2))
	if check := (&ir.Check{Op: pick(s.Rand, ir.Lt, ir.Le, ir.Ne), A: ir.Cast(ir.I64, a), B: ir.Cast(ir.I64, b)}); s.IntN(3) == 0 && s.value(check.Holds()).Is(1) {
		return append([]ir.Stmt{check}, body...)
	}
	cond := ir.Binary(pick(s.Rand, ir.Eq, ir.Ne, ir.Lt, ir.Le), a, b)
	if s.value(cond).Is(1) {
		return []ir.Stmt{&ir.If{Cond: cond, Then: body}}
	}
	return []ir.Stmt{&ir.If{Cond: cond, Else: body}}
}

// atLaunch works out b for the sample's arguments.
func (s *sampler) atLaunch(b *analysis.Bound) interval.Interval {
	switch {
	case b.Fixed():
		return b.Always
	case b.Args[0] == nil:
		return interval.Point(s.words[b.Step.A/8])
	}
	return interval.Apply(b.Step.Op, s.atLaunch(b.Args[0]), s.atLaunch(b.Args[1]))
}

func (s *sampler) meets(needs analysis.Needs) bool {
	return !slices.ContainsFunc(needs, func(b *analysis.Bound) bool { return !s.atLaunch(b).Natural() })
}

func TestIntervalsHoldEveryValue(t *testing.T) {
	if race.Enabled {
		t.Skip("this is slow under the race detector, and has one goroutine")
	}
	random, dropped, assumed := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 12_000 {
		s := &sampler{Rand: random, args: &ir.Var{Name: "args", Type: ir.ArrayOf(4, ir.I64), Space: ir.Args}, values: make(map[*ir.Var]*ir.Expr)}
		for i := range s.words {
			s.words[i] = s.constant(ir.I64).Int64()
		}
		here := &ir.Effect{Name: "here"}
		fn := &ir.Func{Target: ir.GPU, Args: s.args, Body: s.under(s.under([]ir.Stmt{here}))}
		var conditions []*ir.Expr
		for range 12 {
			e := s.expr(pick(random, integers...), random.IntN(4))
			conditions = append(conditions, &ir.Expr{Op: pick(random, ir.Lt, ir.Le, ir.Ne), Type: ir.Bool, Args: []*ir.Expr{e, s.expr(e.Type, random.IntN(5)/4)}})
		}
		for _, f := range slices.Backward(s.loops) {
			f.Body, fn.Body = fn.Body, []ir.Stmt{f}
		}
		analysis.Walk(fn, func(at ir.Stmt, known *analysis.Ranges) {
			for i := 0; at == here && i < len(conditions); i++ {
				cond, e := conditions[i], conditions[i].Args[0]
				if b, v := known.Of(e), interval.Point(s.value(e).Int64()); !v.Within(b.Always) || !v.Within(s.atLaunch(b)) {
					t.Fatalf("%v is %d, which is not in both %v and %v, with the arguments %v in %v", e, v.Lo, b.Always, s.atLaunch(b), s.words, fn)
				}
				check := &ir.Check{Op: cond.Op, A: ir.Cast(ir.I64, e), B: ir.Cast(ir.I64, cond.Args[1])}
				if needs := known.ToPass(check); needs.Met() {
					dropped++
					require.True(t, s.value(check.Holds()).Is(1), "%v in %v", check.Holds(), fn)
				} else if s.meets(needs) {
					assumed++
					require.True(t, s.value(check.Holds()).Is(1), "%v in %v", check.Holds(), fn)
				}
				if s.meets(known.ToHold(cond)) {
					require.True(t, s.value(ir.Binary(cond.Op, e, cond.Args[1])).Is(1), "%v in %v", cond, fn)
				}
			}
		})
	}
	require.Greater(t, dropped, 10_000)
	require.Greater(t, assumed, 1_000)
}
