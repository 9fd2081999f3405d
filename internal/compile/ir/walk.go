package ir

import (
	"cmp"
	"iter"
	"slices"
)

// parts returns the addresses of the expressions and the lists directly in s.
func parts(s Stmt) (exprs []**Expr, lists []*[]Stmt) {
	switch s := s.(type) {
	case *Decl:
		exprs = []**Expr{&s.Init}
	case *Assign:
		exprs = []**Expr{&s.Dst, &s.Src}
	case *Check:
		exprs = []**Expr{&s.A, &s.B}
	case *Fault:
		exprs = []**Expr{&s.A, &s.B}
	case *Effect:
		for i := range s.Args {
			exprs = append(exprs, &s.Args[i])
		}
	case *If:
		exprs, lists = []**Expr{&s.Cond}, []*[]Stmt{&s.Then, &s.Else}
	case *Block:
		lists = []*[]Stmt{&s.Body}
	case *Loop:
		lists = []*[]Stmt{&s.Body}
	case *For:
		exprs, lists = []**Expr{&s.Lo, &s.Hi, &s.Step}, []*[]Stmt{&s.Body}
	}
	return exprs, lists
}

// Exprs returns the expressions directly in s.
func Exprs(s Stmt) []*Expr {
	places, _ := parts(s)
	exprs := make([]*Expr, len(places))
	for i, p := range places {
		exprs[i] = *p
	}
	return exprs
}

// Lists returns the statement lists directly in s.
func Lists(s Stmt) [][]Stmt {
	_, places := parts(s)
	lists := make([][]Stmt, len(places))
	for i, p := range places {
		lists[i] = *p
	}
	return lists
}

// Declares returns the variable that s declares, or nil.
func Declares(s Stmt) *Var {
	switch s := s.(type) {
	case *Decl:
		return s.Var
	case *Effect:
		return s.Result
	case *For:
		return s.Var
	}
	return nil
}

// All yields every statement in list, at any depth, in source order.
func All(list []Stmt) iter.Seq[Stmt] { return Each[Stmt](list) }

// Each yields those of them that are of type S.
func Each[S Stmt](list []Stmt) iter.Seq[S] {
	return func(yield func(S) bool) { Has(list, func(s S) bool { return !yield(s) }) }
}

// Has reports whether f is true of any statement of type S in list, at any depth.
func Has[S Stmt](list []Stmt, f func(S) bool) bool {
	return slices.ContainsFunc(list, func(s Stmt) bool {
		typed, ok := s.(S)
		return ok && f(typed) || slices.ContainsFunc(Lists(s), func(inner []Stmt) bool { return Has(inner, f) })
	})
}

// Any reports whether f is true of any expression in list, or of any part of one.
func Any(list []Stmt, f func(*Expr) bool) bool {
	return Has(list, func(s Stmt) bool { return slices.ContainsFunc(Exprs(s), func(e *Expr) bool { return e.Any(f) }) })
}

// Visit calls f for every expression in list, and every part of each.
func Visit(list []Stmt, f func(*Expr)) { Any(list, func(e *Expr) bool { f(e); return false }) }

// Map returns a copy of list in which each statement of type S, innermost first, is replaced by what
// f makes of it. f gets a copy, which it may change.
func Map[S Stmt](list []Stmt, f func(S) []Stmt) (out []Stmt) {
	for _, s := range list {
		s = MapLists(s, func(inner []Stmt) []Stmt { return Map(inner, f) })
		if typed, ok := s.(S); ok {
			out = append(out, f(typed)...)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// Substitute returns a copy of list with Rewrite(f) applied to every expression.
func Substitute(list []Stmt, f func(*Expr) *Expr) []Stmt {
	return Map(list, func(s Stmt) []Stmt {
		return []Stmt{MapExprs(s, func(e *Expr) *Expr { return e.Rewrite(f) })}
	})
}

// MapExprs returns a copy of s in which each expression directly in it is replaced by what f makes of it.
func MapExprs(s Stmt, f func(*Expr) *Expr) Stmt {
	s = clone(s)
	exprs, _ := parts(s)
	for _, e := range exprs {
		*e = f(*e)
	}
	return s
}

func clone(s Stmt) Stmt {
	switch s := s.(type) {
	case *Decl:
		return new(*s)
	case *Assign:
		return new(*s)
	case *Check:
		return new(*s)
	case *Fault:
		return new(*s)
	case *Effect:
		c := *s
		c.Args = append([]*Expr(nil), s.Args...)
		return &c
	case *If:
		return new(*s)
	case *Block:
		return new(*s)
	case *Exit:
		return new(*s)
	case *Loop:
		return new(*s)
	case *For:
		return new(*s)
	}
	return s
}

// Copy returns list with new variables and labels, and with the value to in place of the variable from.
func Copy(list []Stmt, from *Var, to *Expr) []Stmt {
	renamed := map[*Var]*Expr{from: to}
	rename := func(e *Expr) *Expr {
		if e.Op == Ref {
			return renamed[e.Var]
		}
		return nil
	}
	labels := make(map[*Label]*Label)
	for s := range All(list) {
		if v := Declares(s); v != nil {
			fresh := *v
			if d, ok := s.(*Decl); ok && v.Def != nil {
				fresh.Def = d.Init.Rewrite(rename)
			}
			if v.Below != nil {
				fresh.Below = v.Below.Rewrite(rename)
			}
			renamed[v] = fresh.Expr()
		} else if b, ok := s.(*Block); ok {
			labels[b.Label] = &Label{Used: true}
		}
	}
	return Map(Substitute(list, rename), func(s Stmt) []Stmt {
		switch s := s.(type) {
		case *Decl:
			s.Var = renamed[s.Var].Var
		case *For:
			s.Var, s.Axes = renamed[s.Var].Var, slices.Clone(s.Axes)
			for i, v := range s.Axes {
				s.Axes[i] = cmp.Or(renamed[v], v.Expr()).Var
			}
		case *Effect:
			if s.Result != nil {
				s.Result = renamed[s.Result].Var
			}
		case *Block:
			s.Label = labels[s.Label]
		case *Exit:
			s.Label = cmp.Or(labels[s.Label], s.Label)
		}
		return []Stmt{s}
	})
}

// Count returns the number of statements of type S in list, at any depth.
func Count[S Stmt](list []Stmt) (n int) {
	for range Each[S](list) {
		n++
	}
	return n
}

// MapLists returns a copy of s in which each list directly in it is replaced by what f makes of it.
func MapLists(s Stmt, f func([]Stmt) []Stmt) Stmt {
	s = clone(s)
	_, lists := parts(s)
	for _, inner := range lists {
		*inner = f(*inner)
	}
	return s
}

// MapLoops returns a copy of list in which each outermost For is replaced by what f makes of it.
// f gets a copy, which it may change.
func MapLoops(list []Stmt, f func(*For) []Stmt) (out []Stmt) {
	for _, s := range list {
		if loop, ok := s.(*For); ok {
			out = append(out, f(new(*loop))...)
		} else {
			out = append(out, MapLists(s, func(inner []Stmt) []Stmt { return MapLoops(inner, f) }))
		}
	}
	return out
}
