package lanes

import (
	"math"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

var (
	int32s  = analysis.RangeOf(ir.I32)
	uint32s = analysis.RangeOf(ir.U32)
	small   = between(-1<<29, 1<<29-1) // a few of these add up to an int32
)

func between(lo, hi int64) interval.Interval { return interval.Interval{Lo: lo, Hi: hi} }

// apply returns the interval of a op b, for operands of type t. A U64 is read as an I64.
func apply(op ir.Op, t *ir.Type, a, b interval.Interval) interval.Interval {
	r := interval.All
	switch signless := op <= ir.Mul || op >= ir.And && op <= ir.Xor; {
	case op == ir.Shl:
		if b.Lo >= 0 && b.Hi >= 0 && b.Hi < 63 {
			r = interval.Apply(interval.Mul, a, between(1<<b.Lo, 1<<b.Hi))
		}
	case signless || t.Kind == ir.Signed || a.Natural() && b.Natural():
		r = interval.Apply(analysis.Operations[op], a, b)
	case op == ir.Shr && b.Lo > 0:
		r = between(0, int64(uint64(math.MaxUint64)>>b.Lo))
	case op == ir.Rem && b.Lo > 0:
		r = between(0, b.Hi-1)
	}
	return interval.Apply(interval.Wrap, r, analysis.RangeOf(t))
}
