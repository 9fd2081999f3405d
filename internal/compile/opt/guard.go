package opt

import (
	"cmp"

	"github.com/suri/suri/internal/compile/ir"
)

// A guard gathers conditions into one that is cheap to test.
type guard struct {
	terms  []*ir.Expr
	bounds []*bound

	unless *ir.Expr // if not nil, an assumption that makes needless what is being added
}

// A bound says that base+c op limit, read as unsigned, for each constant c from least to greatest.
// The limit is below 2⁶³ and the constants are small, so it is enough to test those two.
type bound struct {
	reached, base, limit *ir.Expr
	unless               *ir.Expr
	op                   ir.Op
	least, greatest      int64
}

// require adds that term holds, if reached does.
func (g *guard) require(reached, term *ir.Expr) {
	g.terms = append(g.terms, ir.Binary(ir.OrElse, cmp.Or(g.unless, ir.Truth(false)), ir.Binary(ir.OrElse, ir.Negate(reached), term)))
}

// bound adds that e op limit, read as unsigned, if reached holds.
func (g *guard) bound(reached, e *ir.Expr, op ir.Op, limit *ir.Expr) {
	base, c := splitConstant(e)
	unless := cmp.Or(g.unless, ir.Truth(false))
	for _, b := range g.bounds {
		if b.op == op && ir.Equal(b.base, base) && ir.Equal(b.limit, limit) && ir.Equal(b.reached, reached) {
			b.least, b.greatest = min(b.least, c), max(b.greatest, c)
			b.unless = ir.Conjunction(append(conjuncts(b.unless), unless)...)
			return
		}
	}
	g.bounds = append(g.bounds, &bound{reached, base, limit, unless, op, c, c})
}

// splitConstant returns e as a sum of an expression and a small constant.
func splitConstant(e *ir.Expr) (*ir.Expr, int64) {
	const small = 1 << 32
	switch {
	case e.Op == ir.Const && e.Int64() > -small && e.Int64() < small:
		return ir.Index(0), e.Int64()
	case e.Op != ir.Add && e.Op != ir.Sub:
		return e, 0
	}
	x, cx := splitConstant(e.Args[0])
	y, cy := splitConstant(e.Args[1])
	if e.Op == ir.Sub {
		cy = -cy
	}
	return ir.Binary(e.Op, x, y), cx + cy
}

// condition returns all that has been required.
func (g *guard) condition() *ir.Expr {
	for _, b := range g.bounds {
		for _, c := range []int64{b.least, b.greatest} {
			g.require(b.reached, (&ir.Check{Op: b.op, A: b.base.Plus(ir.Index(c)), B: b.limit, Unless: b.unless}).Holds())
		}
	}
	return ir.Conjunction(g.terms...)
}
