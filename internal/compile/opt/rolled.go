package opt

import "github.com/suri/suri/internal/compile/ir"

// limitUnrolling keeps rolled a loop of unknown length that lies between two unrolled ones.
// If NVRTC can bound it, it unrolls that too, and may then take minutes over the result.
func limitUnrolling(u *unit) {
	for outer := range ir.Each[*ir.For](u.Body) {
		for f := range ir.Each[*ir.For](outer.Body) {
			if outer.Hint == ir.Unroll && f.Hint == ir.NoHint && f.Hi.Op != ir.Const && holdsUnrolled(f) {
				f.Hint = ir.Rolled
			}
		}
	}
}
