package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// removeDead returns list without the variables on which neither its effects nor result depend.
// result may be nil. It changes the lists within list, and keeps the statements themselves.
func removeDead(list []ir.Stmt, result *ir.Expr) []ir.Stmt {
	for {
		live := findLive(list, result)
		before := ir.Count[ir.Stmt](list)
		if list = sweep(list, live); ir.Count[ir.Stmt](list) == before {
			return list
		}
	}
}

// defines returns the variable to which s gives a value, if that is all that s does.
func defines(s ir.Stmt) (v *ir.Var, value *ir.Expr) {
	switch s := s.(type) {
	case *ir.Decl:
		return s.Var, s.Init
	case *ir.Assign:
		return s.Dst.Var, s.Src
	}
	return nil, nil
}

// sourcesOf returns the values that each variable of list is given.
func sourcesOf(list []ir.Stmt) map[*ir.Var][]*ir.Expr {
	sources := make(map[*ir.Var][]*ir.Expr)
	for s := range ir.All(list) {
		if v, value := defines(s); v != nil {
			sources[v] = append(sources[v], value)
		}
	}
	return sources
}

func findLive(list []ir.Stmt, result *ir.Expr) map[*ir.Var]bool {
	live, sources := make(map[*ir.Var]bool), sourcesOf(list)
	var mark func(e *ir.Expr) bool
	mark = func(e *ir.Expr) bool {
		if e.Op == ir.Ref && !live[e.Var] {
			live[e.Var] = true
			for _, source := range sources[e.Var] {
				source.Any(mark)
			}
		}
		return false
	}
	if result != nil {
		result.Any(mark)
	}
	for s := range ir.All(list) {
		if v, _ := defines(s); v == nil {
			for _, e := range ir.Exprs(s) {
				e.Any(mark)
			}
		}
	}
	return live
}

func sweep(list []ir.Stmt, live map[*ir.Var]bool) []ir.Stmt {
	return slices.DeleteFunc(list, func(s ir.Stmt) bool {
		switch s := s.(type) {
		case *ir.If:
			s.Then, s.Else = sweep(s.Then, live), sweep(s.Else, live)
			return len(s.Then)+len(s.Else) == 0
		case *ir.Block:
			s.Body = sweep(s.Body, live)
		case *ir.Loop:
			s.Body = sweep(s.Body, live)
		}
		v, _ := defines(s)
		return v != nil && !live[v]
	})
}
