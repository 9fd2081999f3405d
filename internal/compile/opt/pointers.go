package opt

import (
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

// checkPointers makes pointers mean in C what they mean in Go, or reports why they cannot.
func checkPointers(u *unit) {
	fn, errs := u.Func, u.Errors
	p := analysis.FindPointsTo(fn)
	for s := range ir.All(fn.Body) {
		if a, ok := s.(*ir.Assign); ok {
			refuseTables(p.Holders(a.Dst), a.Pos, errs)
		} else if e, ok := s.(*ir.Effect); ok && e.Writes {
			refuseTables(p.Of(e.Args[0]), e.Pos, errs)
		}
	}
	lowerPrivateAtomics(fn, p, errs)
	extendLifetimes(fn, p, errs)
}

func refuseTables(written analysis.VarSet, pos token.Pos, errs *diag.List) {
	for v := range written {
		if v.Space == ir.Table {
			errs.Addf(pos, "this may write to the package-level table %s, which a kernel can only read; work on a copy", v.Name)
		}
	}
}

// lowerPrivateAtomics turns an atomic operation on memory that no other thread can reach into a
// plain one. That is faster on the CPU, and a GPU has no atomics on a thread's own memory.
func lowerPrivateAtomics(fn *ir.Func, p analysis.PointsTo, errs *diag.List) {
	private := func(v *ir.Var) bool {
		if r := fn.RegionOf(v); r != nil {
			return r.Private || !fn.Target.SIMT()
		}
		return v.Space != ir.Args
	}
	fn.Body = ir.Map(fn.Body, func(e *ir.Effect) []ir.Stmt {
		if e.Atomic == nil && e.Kind != ir.Await {
			return []ir.Stmt{e}
		}
		targets := p.Of(e.Args[0])
		if e.Atomic != nil && !targets.Any(func(v *ir.Var) bool { return !private(v) }) {
			return plain(e)
		}
		if targets.Any(private) && fn.Target.SIMT() {
			errs.Addf(e.Pos, "this operation is for memory that threads share, but its pointer may lead to a thread's own variable")
		}
		return []ir.Stmt{e}
	})
}

func plain(e *ir.Effect) []ir.Stmt {
	place, old := e.Args[0].Deref(), e.Result
	if old == nil {
		old = &ir.Var{Name: "old", Type: place.Type}
	}
	list := []ir.Stmt{&ir.Decl{Var: old, Init: place}}
	if e.Writes {
		list = append(list, &ir.Assign{Dst: place, Src: e.Atomic(old.Expr(), e.Args[1:]), Pos: e.Pos})
	}
	return list
}

// A scope is a statement list.
type scope struct {
	outer *scope
	loop  bool
}

func (s *scope) within(other *scope) bool {
	return s == other || s != nil && s.outer.within(other)
}

func findScopes(list []ir.Stmt, here *scope, scopes map[*ir.Var]*scope) {
	for _, s := range list {
		if v := ir.Declares(s); v != nil {
			scopes[v] = here
		}
		for _, inner := range ir.Lists(s) {
			findScopes(inner, &scope{here, ir.IsLoop(s)}, scopes)
		}
	}
}

// extendLifetimes moves to the top of fn each variable whose address outlives its block, as Go
// would move it to the heap. If the block is a loop's, each round would need a variable of its own.
func extendLifetimes(fn *ir.Func, p analysis.PointsTo, errs *diag.List) {
	scopes := make(map[*ir.Var]*scope)
	findScopes(fn.Body, new(scope), scopes)
	escapes := make(analysis.VarSet)
	for holder, values := range p {
		for v := range values {
			for s := scopes[v]; s != nil && scopes[holder] != nil && !scopes[holder].within(s); s = s.outer {
				if escapes[v] = true; s.loop {
					errs.Addf(v.Pos, "a pointer to %s outlives this round of the loop, and a kernel has no heap to keep it on; declare it before the loop, or keep its value", v.Name)
				}
			}
		}
	}
	var top []ir.Stmt
	body := ir.Map(fn.Body, func(d *ir.Decl) []ir.Stmt {
		if escapes[d.Var] {
			d.Var.Mutable = true
			top = append(top, &ir.Decl{Var: d.Var, Init: ir.ZeroOf(d.Var.Type)})
			return []ir.Stmt{&ir.Assign{Dst: d.Var.Expr(), Src: d.Init}}
		}
		return []ir.Stmt{d}
	})
	fn.Body = slices.Concat(top, body)
}
