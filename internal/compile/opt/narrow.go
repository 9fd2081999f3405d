package opt

import (
	"maps"
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// narrowIntegers works out in 32 bits each int that the launch shows to fit. A GPU takes two
// registers and up to three instructions for one of 64.
func narrowIntegers(u *unit) {
	n := narrower{unit: u, vars: make(map[*ir.Var]*ir.Var), defs: make(map[*ir.Var]*ir.Expr), wide: analysis.Addressed(u.Body), pointers: analysis.FindPointsTo(u.Func)}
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

// wraps reports whether e is a wide number, such as one that comes of a float, modulo a narrow one.
func (n narrower) wraps(e *ir.Expr) bool {
	return e.Op == ir.Rem && e.Args[1].Op != ir.Const && n.fits(e) && n.fits(e.Args[1]) && !n.fits(e.Args[0])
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

// element returns the address p+i of an access whose index comes from data, or nil unless it is
// in a buffer. Checks or a guard have seen to it that i is in range, so its low bits say it all.
func (n narrower) element(p, i *ir.Expr) *ir.Expr {
	const margin = 1 << 20
	buffers := slices.Collect(maps.Keys(n.pointers.Of(p)))
	var expand func(e *ir.Expr) *ir.Expr
	budget := 32
	expand = func(e *ir.Expr) *ir.Expr {
		if def := n.defs[e.Var]; def != nil && budget > 0 {
			budget--
			return def.Rewrite(expand)
		}
		return nil
	}
	base, constant := splitConstant(i.Rewrite(expand))
	if len(buffers) != 1 || buffers[0].Space != ir.Args || i.Type != ir.I64 || operands(base) == nil || constant < -margin || constant > margin {
		return nil
	}
	if p.Type.Name != buffers[0].Def.Member(ir.SliceData).Type.Name {
		return nil
	}
	n.require(buffers[0].Def.Member(ir.SliceCap).Plus(ir.Index(margin)))
	var low func(e *ir.Expr) *ir.Expr
	low = func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Add || e.Op == ir.Sub || e.Op == ir.Mul {
			return &ir.Expr{Op: e.Op, Type: ir.Ux, Args: []*ir.Expr{low(e.Args[0]), low(e.Args[1])}}
		}
		return convert(ir.Ux, n.expr(e))
	}
	return n.expr(p).Offset(convert(ir.I64, convert(ir.Ix, low(base)))).Offset(ir.Index(constant))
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
	if e.Op == ir.Const && e.Int64() != math.MinInt32 {
		return ir.Int(ir.Ix, e.Int64())
	}
	if byBlockSize(e) {
		return convert(ir.Ix, e.Rewrite(n.renamed)) // the C compiler works it out
	}
	if e.Op == ir.Convert && e.Args[0].Op == ir.Div && e.Args[0].Type == ir.U64 { // as ir.Expr.Over writes it
		if a, b := ir.Cast(ir.I64, e.Args[0].Args[0]), ir.Cast(ir.I64, e.Args[0].Args[1]); n.fits(a) && n.fits(b) {
			return n.divide(ir.Div, a, b, convert(ir.Ix, n.expr(e)))
		}
	}
	if e.Op == ir.Convert && e.Args[0].Type == ir.I32 && operands(widen(e.Args[0])) != nil { // the C compiler cannot see that it does not wrap
		if wide := widen(e.Args[0]); n.known.Of(wide).Always.Within(analysis.RangeOf(e.Args[0].Type)) && n.computes(wide) {
			return n.narrow(wide)
		}
	}
	if e.Op == ir.Convert && e.Args[0].Type.Size < 8 && e.Args[0].Type.IsInteger() {
		return convert(ir.Ix, n.expr(e.Args[0]))
	}
	if n.wraps(e) {
		return convert(ir.Ix, ir.Prelude("suri_wide_remainder", ir.I64, n.expr(e.Args[0]), convert(ir.I64, n.narrow(e.Args[1]))))
	}
	if !n.computes(e) {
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

// convert is ir.Cast without its folding, which takes an Ix for an I64.
func convert(t *ir.Type, e *ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Convert, Type: t, Args: []*ir.Expr{e}}
}
