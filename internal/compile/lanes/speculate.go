package lanes

import (
	"math"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// speculate assumes what lets d be worked out in 32 bits, where that is likely to hold.
func (n *narrowing) speculate(d *ir.Decl) {
	e := d.Init
	if !n.shapes.Of(e).Varying || len(e.Args) == 0 || e.Op == ir.Deref {
		return
	}
	a, b := e.Args[0], e.Args[len(e.Args)-1]
	switch {
	case e.Op == ir.Convert && a.Type.Kind == ir.Float:
		n.guarded[d.Var] = e.Type == ir.I64 && !n.late[d] && (n.indices[d.Var] || a.Type == ir.F32)
	case a.Type != ir.I64:
	case n.indices[d.Var] && e.Op <= ir.Mul && !n.result(e).Within(int32s):
		// Narrowing a wide operand would cost more than it saves, except in a product.
		if e.Op != ir.Mul && (!n.likelySmall(a) || !n.likelySmall(b)) {
			break
		}
		if n.assume(d, a, small) && n.assume(d, b, small) && !n.late[d] {
			n.guarded[d.Var] = !n.result(e).Within(int32s)
		}
	case e.Op == ir.Convert && e.Type.Kind != ir.Float, e.Op >= ir.And && e.Op <= ir.Shl:
	case n.likelySmall(a) && n.likelySmall(b):
		limit := int32s
		if e.Op <= ir.Mul || n.indices[d.Var] {
			limit = small
		}
		for _, x := range e.Args {
			if x.Type == ir.I64 && !n.shapes.Of(x).Varying && (e.Op > ir.Mul || !n.result(e).Within(int32s)) {
				n.assume(d, x, limit)
			}
		}
	}
}

// likelySmall reports whether the atom x fits in 32 bits, or is a scalar that may well.
func (n *narrowing) likelySmall(x *ir.Expr) bool {
	return n.now(x).Within(int32s) || x.Op == ir.Ref && !n.shapes.Of(x).Varying && !hashes(x)
}

// hashes reports whether a large constant, or an unsigned number, goes into x.
func hashes(x *ir.Expr) bool {
	return x.Expanded().Any(func(e *ir.Expr) bool {
		return e.Op == ir.Mul && slices.ContainsFunc(e.Args, func(e *ir.Expr) bool { return e.Op == ir.Const && e.Int64() > 1<<12 }) ||
			e.Op == ir.Convert && e.Args[0].Type == ir.U64
	})
}

// assume arranges, if it can, for the operand x of s to lie in limit.
func (n *narrowing) assume(s ir.Stmt, x *ir.Expr, limit interval.Interval) bool {
	if n.now(x).Within(limit) || x.Op != ir.Ref {
		return n.now(x).Within(limit)
	}
	if n.wish(x, limit); !n.now(x).Within(limit) && !n.late[s] {
		n.before[s] = append(n.before[s], assumption{x, n.now(x), limit})
		n.refine(x, limit)
	}
	return n.now(x).Within(limit)
}

// wish assumes that the parameters of which x is a sum lie in limit. That takes one test for the whole loop.
func (n *narrowing) wish(x *ir.Expr, limit interval.Interval) {
	switch v := x.Var; {
	case v == nil || v.Type != ir.I64 || n.everywhere(x).Within(limit):
	case v == n.index || slices.Contains(n.params, v):
		n.onEntry[v], n.changed = limit, true
	case v.Def != nil && (v.Def.Op == ir.Add || v.Def.Op == ir.Sub || v.Def.Op == ir.Min || v.Def.Op == ir.Max):
		n.wish(v.Def.Args[0], small)
		n.wish(v.Def.Args[1], small)
	}
}

// findIndices returns the variables that go into checked indices by arithmetic that keeps a large
// number large. If one of them were, the check would most likely fail.
func findIndices(body []ir.Stmt) map[*ir.Var]bool {
	indices, sources := make(map[*ir.Var]bool), ir.Sources(body)
	var mark func(e *ir.Expr)
	mark = func(e *ir.Expr) {
		switch {
		case e.Type != ir.I64:
		case e.Op == ir.Ref && !indices[e.Var]:
			indices[e.Var] = true
			for _, source := range sources[e.Var] {
				mark(source)
			}
		case e.Op >= ir.Add && e.Op <= ir.Mul, e.Op == ir.Min, e.Op == ir.Max, e.Op == ir.Shl, isChoice(e), halves(e):
			for _, arg := range e.Args {
				mark(arg)
			}
		}
	}
	for c := range ir.Each[*ir.Check](body) {
		if c.Op != ir.Ne && !c.B.Is(math.MaxInt64) {
			mark(c.A)
		}
	}
	return indices
}

func isChoice(e *ir.Expr) bool { return strings.HasPrefix(e.Name, "suri_choose_") }

func halves(e *ir.Expr) bool {
	return e.Op == ir.Div && e.Args[1].Is(2) || e.Op == ir.Shr && e.Args[1].Is(1)
}
