package opt

import (
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// narrowIntegers works out in 32 bits each int that the launch shows to fit. A GPU takes two
// registers and up to three instructions for one of 64.
func narrowIntegers(u *unit) {
	n := narrower{
		unit: u, pointers: analysis.FindPointsTo(u.Func), wide: analysis.Addressed(u.Body),
		vars: make(map[*ir.Var]*ir.Var), defs: make(map[*ir.Var]*ir.Expr),
	}
	analysis.Walk(u.Func, func(s ir.Stmt, known *analysis.Ranges) {
		n.known = known
		if d, ok := s.(*ir.Decl); ok && !n.fits(d.Init) {
			n.wide[d.Var] = true
		} else if a, ok := s.(*ir.Assign); ok && !n.fits(a.Src) {
			n.wide[a.Dst.Var] = true
		}
	})
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		n.known = known
		narrowed := n.stmt(s)
		return func(s ir.Stmt) []ir.Stmt {
			lists := ir.Lists(s)
			return []ir.Stmt{ir.MapLists(narrowed, func([]ir.Stmt) (list []ir.Stmt) {
				list, lists = lists[0], lists[1:]
				return list
			})}
		}
	})
}

type narrower struct {
	*unit
	pointers analysis.PointsTo
	defs     map[*ir.Var]*ir.Expr // of the wide variables in scope that hold plain arithmetic
	wide     analysis.VarSet      // may hold what does not fit
	known    *analysis.Ranges
	vars     map[*ir.Var]*ir.Var // of type Ix, in place of those in scope
}

func (n narrower) stmt(s ir.Stmt) ir.Stmt {
	declare := func(v *ir.Var) *ir.Var {
		n.vars[v] = &ir.Var{Name: v.Name, Type: ir.Ix, Mutable: v.Mutable}
		return n.vars[v]
	}
	delete(n.vars, ir.Declares(s))
	delete(n.defs, ir.Declares(s))
	switch s := s.(type) {
	case *ir.Decl:
		if _, isArg := s.Init.ArgOffset(); !n.wide[s.Var] && !isArg { // an argument may be a seed
			value := n.narrow(s.Init)
			return &ir.Decl{Var: declare(s.Var), Init: value}
		}
		if !s.Var.Mutable && operands(s.Init) != nil && s.Init.Stable() {
			n.defs[s.Var] = s.Init
		}
	case *ir.Assign:
		if v := n.vars[s.Dst.Var]; v != nil {
			return &ir.Assign{Dst: v.Expr(), Src: n.narrow(s.Src), Pos: s.Pos}
		}
	case *ir.Check:
		check := *s
		check.A, check.B = n.pair(s.A, s.B)
		return &check
	case *ir.For:
		beyond := s.Hi.Plus(s.Step).Minus(ir.Int(s.Var.Type, 1))
		if _, constant := s.Trips(); !constant && all([]*ir.Expr{s.Lo, s.Hi, s.Step, beyond}, n.fits) {
			f := *s
			n.require(beyond)
			f.Lo, f.Hi, f.Step = n.narrow(s.Lo), n.narrow(s.Hi), n.narrow(s.Step)
			f.Var, f.Axes = declare(s.Var), nil
			return &f
		}
	}
	return ir.MapExprs(s, n.expr)
}

func (n narrower) fits(e *ir.Expr) bool {
	return e.Type == ir.I64 && (n.vars[e.Var] != nil || n.known.Of(e).Small())
}

func (n narrower) require(e *ir.Expr) {
	if b := n.known.Of(e); !b.Fixed() || !n.narrows {
		n.step(interval.Fits, 0, n.bound(b))
		n.narrows = true
	}
}

// operands returns those of an arithmetic operation on I64s, or nil.
func operands(e *ir.Expr) []*ir.Expr {
	switch {
	case e.Type != ir.I64:
	case e.Op == ir.Shl || e.Op == ir.Shr:
		if count := e.Args[1]; count.Op == ir.Const && count.Bits < 31 {
			return e.Args[:1]
		}
	case e.Op >= ir.Add && e.Op <= ir.Max:
		return e.Args
	}
	return nil
}

// computes reports whether the last operation of e can be done in 32 bits.
func (n narrower) computes(e *ir.Expr) bool {
	return operands(e) != nil && n.fits(e) && all(operands(e), n.fits)
}

// expr returns e, with its parts narrowed where they can be.
func (n narrower) expr(e *ir.Expr) *ir.Expr {
	switch {
	case n.vars[e.Var] != nil || n.computes(e) || n.wraps(e):
		return convert(ir.I64, n.narrow(e))
	case len(e.Args) == 0:
		return e
	case e.Op == ir.Deref && e.Args[0].Op == ir.Offset && !n.fits(e.Args[0].Args[1]):
		if p := n.element(e.Args[0].Args[0], e.Args[0].Args[1]); p != nil {
			return p.Deref()
		}
	}
	out := *e
	out.Args = make([]*ir.Expr, len(e.Args))
	if e.Op >= ir.Eq && e.Op <= ir.Le && all(e.Args, n.fits) {
		out.Args[0], out.Args[1] = n.narrow(e.Args[0]), n.narrow(e.Args[1])
		return &out
	}
	if e.Op >= ir.Eq && e.Op <= ir.Le || e.Op >= ir.Add && e.Op <= ir.Rem {
		out.Args[0], out.Args[1] = n.pair(e.Args[0], e.Args[1])
		return &out
	}
	for i, arg := range e.Args {
		out.Args[i] = n.expr(arg)
	}
	if last := out.Args[len(e.Args)-1]; (e.Op == ir.Offset || e.Op == ir.Element) && last.Op == ir.Convert && last.Args[0].Type == ir.Ix {
		out.Args[1] = last.Args[0]
	}
	return &out
}

// renamed returns e as it now reads, if it is a narrowed variable, and otherwise nil.
func (n narrower) renamed(e *ir.Expr) *ir.Expr {
	if v := n.vars[e.Var]; v != nil {
		return convert(ir.I64, v.Expr())
	}
	return nil
}

// pair is expr for two operands. If both fit, it shows the C compiler that they do.
func (n narrower) pair(a, b *ir.Expr) (_, _ *ir.Expr) {
	signed := func(e *ir.Expr) *ir.Expr {
		if e.Type == ir.U64 {
			return ir.Cast(ir.I64, e)
		}
		return e
	}
	if !n.fits(signed(a)) || !n.fits(signed(b)) {
		return n.expr(a), n.expr(b)
	}
	widened := func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Const {
			return e
		}
		return convert(e.Type, n.narrow(signed(e)))
	}
	return widened(a), widened(b)
}

// narrow returns e, which fits, as an Ix.
func (n narrower) narrow(e *ir.Expr) *ir.Expr {
	if v := n.vars[e.Var]; v != nil {
		return v.Expr()
	}
	n.require(e)
	switch {
	case e.Op == ir.Const && e.Int64() != math.MinInt32:
		return ir.Int(ir.Ix, e.Int64())
	case byBlockSize(e):
		return convert(ir.Ix, e.Rewrite(n.renamed)) // the C compiler works it out
	case e.Op == ir.Convert:
		return n.converted(e)
	case n.wraps(e):
		return convert(ir.Ix, ir.Prelude("suri_wide_remainder", ir.I64, n.expr(e.Args[0]), convert(ir.I64, n.narrow(e.Args[1]))))
	case !n.computes(e):
		return convert(ir.Ix, n.expr(e))
	}
	out := &ir.Expr{Op: e.Op, Type: ir.Ix, Args: slices.Clone(e.Args)}
	for i, arg := range operands(e) {
		out.Args[i] = n.narrow(arg)
	}
	switch e.Op {
	case ir.Shl: // C leaves that of a negative number undefined
		out.Op, out.Args[1] = ir.Mul, ir.Int(ir.Ix, 1<<e.Args[1].Bits)
	case ir.Div, ir.Rem:
		return n.divide(e.Op, e.Args[0], e.Args[1], out)
	default:
	}
	return out
}

// converted is narrow for a conversion to I64.
func (n narrower) converted(e *ir.Expr) *ir.Expr {
	from := e.Args[0]
	if from.Op == ir.Div && from.Type == ir.U64 { // as ir.Expr.Over writes it
		if a, b := ir.Cast(ir.I64, from.Args[0]), ir.Cast(ir.I64, from.Args[1]); n.fits(a) && n.fits(b) {
			return n.divide(ir.Div, a, b, convert(ir.Ix, n.expr(e)))
		}
	}
	if from.Type == ir.I32 { // the C compiler cannot see that it does not wrap
		if wide := widen(from); n.computes(wide) && n.known.Of(wide).Always.Within(analysis.RangeOf(ir.I32)) {
			return n.narrow(wide)
		}
	}
	if from.Type.IsInteger() && from.Type.Size < 8 {
		return convert(ir.Ix, n.expr(from))
	}
	return convert(ir.Ix, n.expr(e))
}

// convert is ir.Cast without its folding, which takes an Ix for an I64.
func convert(t *ir.Type, e *ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Convert, Type: t, Args: []*ir.Expr{e}}
}
