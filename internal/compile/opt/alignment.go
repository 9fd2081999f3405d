package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// findAlignment gives each wide load and store a last argument: a number that is aligned as its
// address is. Within a region that is the offset, whose alignment the compiler can usually see.
func findAlignment(u *unit) {
	for e := range ir.Each[*ir.Effect](u.Body) {
		if e.Kind != ir.Wide {
			continue
		}
		base, offset := e.Args[0].Expand(func(v *ir.Var) bool { return v.Type.HasPointers() && v.Def.Stable() }).Split()
		where := offset.Times(ir.Index(base.Type.Elem.Size))
		if r := u.RegionOf(base.Var); r == nil || r.Private && r.Dynamic {
			where = ir.Prelude("suri_address", ir.I64, e.Args[0])
		}
		e.Args = append(slices.Clip(e.Args), where)
	}
}
