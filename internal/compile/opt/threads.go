package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// boundThreadIndex tells the C compiler that a thread's index is below the block's size, which decides
// many tests in a kernel that works on tiles. Any such hint makes NVRTC 13.0 give up the read-only
// cache, so the others go without.
func boundThreadIndex(u *unit) {
	if len(u.Regions) > 0 {
		bounded := ir.Prelude(ir.ThreadIndex, ir.I64).Less(ir.Prelude(ir.ThreadCount, ir.I64))
		u.Body = slices.Insert(u.Body, 0, ir.Stmt(&ir.Effect{Name: "__builtin_assume", Args: []*ir.Expr{bounded}}))
	}
}
