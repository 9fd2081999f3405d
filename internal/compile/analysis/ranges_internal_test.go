package analysis

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/ir"
)

// A sampler makes random integer expressions, and a value in its interval for each variable.
type sampler struct {
	*rand.Rand
	known  Ranges
	values map[*ir.Var]*ir.Expr
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (s sampler) constant(t *ir.Type) *ir.Expr {
	near := pick[int64](s.Rand, 0, 0, 0, 7, 64, 128, 256, 1<<15, 1<<31, -1<<31, 1<<32, 1<<61, -1<<61, math.MaxInt64)
	return ir.Int(t, near+s.Int64N(5)-2)
}

func (s sampler) expr(t *ir.Type, depth int) *ir.Expr {
	switch kind := s.IntN(6); {
	case depth > 0 && kind == 0:
		return ir.Cast(t, s.expr(pick(s.Rand, ir.I8, ir.U8, ir.I32, ir.U32, ir.I64, ir.U64), depth-1))
	case depth > 0:
		op, right := ir.Add+ir.Op(s.IntN(int(ir.Max-ir.Add)+1)), t
		if op == ir.Shl || op == ir.Shr {
			right = ir.U64
		}
		return ir.Binary(op, s.expr(t, depth-1), s.expr(right, s.IntN(depth)))
	case kind < 2:
		return s.constant(t)
	}
	v, a, b := &ir.Var{Type: t}, s.constant(t), s.constant(t)
	s.known[v], s.values[v] = interval{min(a.Int64(), b.Int64()), max(a.Int64(), b.Int64())}, pick(s.Rand, a, b)
	return v.Expr()
}

func TestIntervalsHoldEveryValue(t *testing.T) {
	random, dropped := rand.New(rand.NewPCG(1, 2)), 0
	for range 200_000 {
		s := sampler{random, make(Ranges), make(map[*ir.Var]*ir.Expr)}
		value := func(e *ir.Expr) *ir.Expr { return e.Rewrite(func(e *ir.Expr) *ir.Expr { return s.values[e.Var] }) }
		e := s.expr(pick(random, ir.I8, ir.U8, ir.I32, ir.U32, ir.I64, ir.U64), random.IntN(4))
		if got, v := s.known.of(e), value(e).Int64(); v < got.lo || v > got.hi {
			t.Fatalf("%d is not in %v, for operation %d on %s", v, got, e.Op, e.Type.Name)
		}
		check := &ir.Check{Op: pick(random, ir.Lt, ir.Le, ir.Ne), A: ir.Cast(ir.I64, e), B: s.expr(ir.I64, 0)}
		if s.known.Passes(check) {
			dropped++
			require.True(t, value(check.Holds()).Is(1))
		}
	}
	require.Greater(t, dropped, 10_000)
}
