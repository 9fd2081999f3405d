package lanes

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

func TestIntervalsHoldEveryResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	near := []int64{0, 0, 0, 7, -9, 31, 64, 256, 1 << 15, 1 << 31, -1 << 31, 1 << 32, 1 << 61, -1 << 61, math.MaxInt64}
	sample := func(typ *ir.Type) (interval.Interval, *ir.Expr) {
		var x [3]int64
		for i := range x {
			x[i] = ir.Int(typ, near[random.IntN(len(near))]+random.Int64N(5)-2).Int64()
		}
		return between(min(x[0], x[1], x[2]), max(x[0], x[1], x[2])), ir.Int(typ, x[0])
	}
	types, narrowed := []*ir.Type{ir.I8, ir.U8, ir.I32, ir.U32, ir.I64, ir.U64}, 0
	for range 300_000 {
		typ, op := types[random.IntN(len(types))], ir.Add+ir.Op(random.IntN(int(ir.Max-ir.Add)+1))
		right := typ
		if op == ir.Shl || op == ir.Shr {
			right = ir.U64
		}
		as, a := sample(typ)
		bs, b := sample(right)
		got, v := apply(op, typ, as, bs), ir.Binary(op, a, b).Int64()
		if !interval.Point(v).Within(got) {
			t.Fatalf("%v is %d, which is not in %v, made of %v and %v", &ir.Expr{Op: op, Type: typ, Args: []*ir.Expr{a, b}}, v, got, as, bs)
		}
		if got != analysis.RangeOf(typ) {
			narrowed++
		}
	}
	if narrowed < 50_000 {
		t.Errorf("only %d intervals say more than their types", narrowed)
	}
}
