package opt

import "github.com/suri/suri/internal/compile/ir"

// divide returns a op b. In a launch where neither is negative, that takes a cheaper form than general.
func (n narrower) divide(op ir.Op, a, b, general *ir.Expr) *ir.Expr {
	prefer := func(cond *ir.Expr, function string) {
		if needs := n.known.ToHold(cond); needs.Likely() {
			cheap := ir.Prelude(function, ir.Ix, n.narrow(a), n.narrow(b))
			if general = ir.Prelude("suri_choose_ix", ir.Ix, n.assume(needs), cheap, general); needs.Met() {
				general = cheap
			}
		}
	}
	natural := ir.Binary(ir.AndAlso, ir.Binary(ir.Le, ir.Index(0), a), ir.Index(0).Less(b))
	if op == ir.Div {
		prefer(natural, "suri_quotient")
		return general
	}
	prefer(natural, "suri_remainder")
	if b.Op != ir.Const {
		prefer(ir.Binary(ir.AndAlso, natural, a.Less(b.Times(ir.Index(3)))), "suri_wrap_round")
	}
	return general
}

// wraps reports whether e is a wide number, such as one that comes of a float, modulo a narrow one.
func (n narrower) wraps(e *ir.Expr) bool {
	return e.Op == ir.Rem && e.Args[1].Op != ir.Const && n.fits(e) && n.fits(e.Args[1]) && !n.fits(e.Args[0])
}
