package opt

import (
	"go/token"
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

// targets is a set of things that can be pointed at: local variables, tables, the Data of a
// region for that region, and the argument block for all buffers.
type targets map[*ir.Var]bool

// pointsTo says what each variable may point at, at any time and from any of its parts.
type pointsTo map[*ir.Var]targets

func findTargets(fn *ir.Func) pointsTo {
	p := pointsTo{fn.Args: {fn.Args: true}}
	for _, r := range fn.Regions {
		p[r.Data] = targets{r.Data: true}
	}
	for changed := true; changed; {
		changed = false
		flow := func(holders, values targets) {
			for h := range holders {
				if p[h] == nil {
					p[h] = make(targets)
				}
				before := len(p[h])
				maps.Copy(p[h], values)
				changed = changed || len(p[h]) > before
			}
		}
		for s := range ir.All(fn.Body) {
			switch s := s.(type) {
			case *ir.Decl:
				flow(targets{s.Var: true}, p.of(s.Init))
			case *ir.Assign:
				flow(p.holders(s.Dst), p.of(s.Src))
			case *ir.Effect:
				if s.Name == "suri_copy" {
					flow(p.of(s.Args[0]), p.of(s.Args[1].Deref()))
				}
			}
		}
	}
	return p
}

// of returns what the value e may point at.
func (p pointsTo) of(e *ir.Expr) targets {
	if !e.Type.HasPointers() {
		return nil
	}
	found := make(targets)
	switch e.Op {
	case ir.Addr:
		return p.holders(e.Args[0])
	case ir.Ref, ir.Deref:
		for h := range p.holders(e) {
			maps.Copy(found, p[h])
		}
	default:
		for _, arg := range e.Args {
			maps.Copy(found, p.of(arg))
		}
	}
	return found
}

// holders returns what the place e may be a part of.
func (p pointsTo) holders(e *ir.Expr) targets {
	switch root := e.Root(); root.Op {
	case ir.Ref:
		return targets{root.Var: true}
	case ir.Deref:
		return p.of(root.Args[0])
	default:
		return nil
	}
}

// checkPointers makes pointers mean in C what they mean in Go, or reports why they cannot.
func checkPointers(fn *ir.Func, errs *diag.List) {
	p := findTargets(fn)
	for s := range ir.All(fn.Body) {
		if a, ok := s.(*ir.Assign); ok {
			refuseTables(p.holders(a.Dst), a.Pos, errs)
		} else if e, ok := s.(*ir.Effect); ok && e.Writes {
			refuseTables(p.of(e.Args[0]), e.Pos, errs)
		}
	}
	lowerPrivateAtomics(fn, p, errs)
	extendLifetimes(fn, p, errs)
}

func refuseTables(written targets, pos token.Pos, errs *diag.List) {
	for v := range written {
		if v.Space == ir.Table {
			errs.Addf(pos, "this may write to the package-level table %s, which a kernel can only read; work on a copy", v.Name)
		}
	}
}

// lowerPrivateAtomics turns an atomic operation on memory that no other thread can reach into a
// plain one. That is faster on the CPU, and a GPU has no atomics on a thread's own memory.
func lowerPrivateAtomics(fn *ir.Func, p pointsTo, errs *diag.List) {
	private := func(v *ir.Var) bool {
		if r := fn.RegionOf(v); r != nil {
			return r.Private || fn.Target == ir.CPU
		}
		return v.Space != ir.Args
	}
	fn.Body = ir.Map(fn.Body, func(s ir.Stmt) []ir.Stmt {
		e, ok := s.(*ir.Effect)
		if !ok || e.Atomic == nil && e.Kind != ir.Await {
			return []ir.Stmt{s}
		}
		all := slices.Collect(maps.Keys(p.of(e.Args[0])))
		others := slices.DeleteFunc(slices.Clone(all), private)
		if len(others) == 0 && e.Atomic != nil {
			return plain(e)
		}
		if len(others) < len(all) && fn.Target == ir.GPU {
			errs.Addf(e.Pos, "this operation is for memory that threads share, but its pointer may lead to a thread's own variable")
		}
		return []ir.Stmt{s}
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
		_, counted := s.(*ir.For)
		_, endless := s.(*ir.Loop)
		for _, inner := range ir.Lists(s) {
			findScopes(inner, &scope{here, counted || endless}, scopes)
		}
	}
}

// extendLifetimes moves to the top of fn each variable whose address outlives its block, as Go
// would move it to the heap. If the block is a loop's, each round would need a variable of its own.
func extendLifetimes(fn *ir.Func, p pointsTo, errs *diag.List) {
	scopes := make(map[*ir.Var]*scope)
	findScopes(fn.Body, new(scope), scopes)
	escapes := make(targets)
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
	body := ir.Map(fn.Body, func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && escapes[d.Var] {
			top = append(top, &ir.Decl{Var: d.Var, Init: ir.ZeroOf(d.Var.Type)})
			return []ir.Stmt{&ir.Assign{Dst: d.Var.Expr(), Src: d.Init}}
		}
		return []ir.Stmt{s}
	})
	fn.Body = slices.Concat(top, body)
}

// addressed returns the variables whose address body takes.
func addressed(body []ir.Stmt) targets {
	found := make(targets)
	ir.Visit(body, func(e *ir.Expr) {
		if e.Op == ir.Addr && e.Args[0].Root().Op == ir.Ref {
			found[e.Args[0].Root().Var] = true
		}
	})
	return found
}
