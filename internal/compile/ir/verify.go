package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify reports the ways in which fn breaks the rules of this package: a variable or label used
// out of its scope, a change to a variable that is not Mutable, or types that do not agree.
func Verify(fn *Func) error {
	v := &verifier{vars: map[*Var]bool{fn.Args: true}, labels: make(map[*Label]bool)}
	for _, r := range fn.Regions {
		v.vars[r.Data] = true
	}
	v.list(fn.Body)
	return errors.Join(v.errs...)
}

type verifier struct {
	vars   map[*Var]bool // in scope
	labels map[*Label]bool
	errs   []error
}

func (v *verifier) require(ok bool, subject any, problem string) {
	if !ok {
		v.errs = append(v.errs, fmt.Errorf("%v %s", subject, problem))
	}
}

func (v *verifier) typed(t *Type, exprs ...*Expr) {
	for _, e := range exprs {
		if e.Type.Name != t.Name {
			v.require(false, e, "has type "+e.Type.Name+", not "+t.Name)
		}
	}
}

func (v *verifier) declare(x *Var) {
	v.require(!v.vars[x], x.Name, "is declared twice")
	v.vars[x] = true
}

func (v *verifier) list(list []Stmt) {
	for _, s := range list {
		for _, e := range Exprs(s) {
			e.Any(func(e *Expr) bool { v.expr(e); return false })
		}
		v.stmt(s)
	}
	for _, s := range list {
		delete(v.vars, Declares(s))
	}
}

func (v *verifier) stmt(s Stmt) {
	if x := Declares(s); x != nil {
		v.declare(x)
	}
	switch s := s.(type) {
	case *Decl:
		v.typed(s.Var.Type, s.Init)
	case *Assign:
		root := s.Dst.Root()
		v.require(root.Op == Deref || root.Op == Ref && (root.Var.Mutable || root.Var.Space == Table), s.Dst, "cannot be assigned")
		v.typed(s.Dst.Type, s.Src)
	case *Check:
		v.require(s.Op == Lt || s.Op == Le || s.Op == Ne, s.Holds(), "is no kind of check")
		v.typed(I64, s.A, s.B)
	case *Effect:
		if s.Routine != nil {
			v.routine(s.Routine)
		}
	case *If:
		v.typed(Bool, s.Cond)
	case *Block:
		v.require(!v.labels[s.Label], "a block", "lies inside itself")
		v.labels[s.Label] = true
		defer delete(v.labels, s.Label)
	case *Exit:
		v.require(v.labels[s.Label], "an exit", "lies outside its block")
	case *For:
		v.require(s.Var.Type.IsInteger() && !s.Var.Mutable, s.Var.Name, "cannot count a loop")
		v.typed(s.Var.Type, s.Lo, s.Hi, s.Step)
		defer delete(v.vars, s.Var)
	}
	for _, inner := range Lists(s) {
		v.list(inner)
	}
}

func (v *verifier) expr(e *Expr) {
	switch {
	case e.Op == Ref:
		v.require(v.vars[e.Var] || e.Var.Space == Table, e, "is out of scope")
		v.typed(e.Var.Type, e)
	case e.Op == Shl || e.Op == Shr:
		v.typed(e.Type, e.Args[0])
		v.typed(U64, e.Args[1])
	case e.Op >= Add && e.Op <= Max || e.Op == Neg:
		v.typed(e.Type, e.Args...)
	case e.Op >= Eq && e.Op <= Le:
		v.typed(e.Args[0].Type, e.Args[1])
		v.typed(Bool, e)
	case e.Op >= AndAlso && e.Op <= Not:
		v.typed(Bool, slices.Concat(e.Args, []*Expr{e})...)
	case e.Op == Element || e.Op == Offset:
		v.require(e.Args[1].Type.IsInteger(), e, "has an index that is no integer")
	case e.Op == Deref:
		v.typed(e.Args[0].Type.Elem, e)
	}
}
