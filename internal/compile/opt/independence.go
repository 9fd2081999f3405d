package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const compilerPairs = 10 // the most overlaps for which the C compiler tests by itself

// testIndependence versions a loop on a test for aliasing, where it has so many accesses that the C
// compiler would give up. If the buffers that it writes overlap no others, its rounds are independent.
func testIndependence(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	var visit func(loop versions) []ir.Stmt
	visit = func(loop versions) []ir.Stmt {
		f := loop.fast
		if apart := independentIf(f, addressed, pointers); apart != nil {
			f.Hint, loop.guard = ir.Independent, ir.Binary(ir.AndAlso, loop.guard, apart)
		} else {
			f.Body = mapVersions(f.Body, visit)
		}
		return loop.stmts()
	}
	u.Body = mapVersions(u.Body, visit)
}

// independentIf returns a condition under which no round of f touches what another writes, or nil.
func independentIf(f *ir.For, addressed analysis.VarSet, pointers analysis.PointsTo) *ir.Expr {
	inMemory := func(e *ir.Expr) bool {
		return e.Op == ir.Element && e.Args[1].Op != ir.Const || addressed[e.Var] && e.Var.Mutable
	}
	if f.Hint != ir.NoHint || !runsThrough(f.Body) || ir.Has(f.Body, ir.IsLoop) || ir.Any(f.Body, inMemory) {
		return nil
	}
	facts := analysis.NewLoop(f, addressed, analysis.AxisOf(f))
	var accesses, writes, needs []*ir.Expr
	note := func(list *[]*ir.Expr, e *ir.Expr) {
		if e.Op == ir.Deref {
			*list = ir.AppendNew(*list, facts.Expand(e.Args[0]))
		}
	}
	ir.Visit(f.Body, func(e *ir.Expr) { note(&accesses, e) })
	for a := range ir.Each[*ir.Assign](f.Body) {
		note(&writes, a.Dst.Root())
	}
	if len(writes)*(len(accesses)-1) <= compilerPairs {
		return nil
	}
	for _, p := range writes {
		written := pointers.Exactly(p)
		if slope := facts.Stride(p, f.Var); slope == nil || slope.Op != ir.Const || slope.Is(0) {
			return nil
		}
		for _, q := range accesses {
			// By the rules, the rounds of a spreading loop do not meet in one buffer.
			other := pointers.Exactly(q)
			if !ir.Equal(p, q) && (adjoin(p, q) || written.Any(func(v *ir.Var) bool { return other[v] && (f.Spread == ir.Serial || analysis.NotBuffer(v)) })) {
				return nil
			}
			needs = append(needs, analysis.Apart(written, other, false)...)
		}
	}

	return ir.Conjunction(needs...)
}

// adjoin reports whether two pointers are a constant apart. The C compiler takes such accesses as one.
func adjoin(p, q *ir.Expr) bool {
	pBase, i := p.Split()
	qBase, j := q.Split()
	i, _ = splitConstant(i)
	j, _ = splitConstant(j)
	return ir.Equal(pBase, qBase) && ir.Equal(i, j)
}
