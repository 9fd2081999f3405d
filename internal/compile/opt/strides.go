package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

// The last stride of a view is 1 in most launches, and code that knows so has the addresses of a
// flat index: neighbouring rounds touch neighbouring elements, at constant distances.

// A generalVersion is a CPU kernel as it runs when some stride is not 1.
type generalVersion struct {
	unit
	unless *ir.Expr
}

// splitOnStrides has the passes that follow work on a copy of the kernel whose strides are 1. They
// take the original along, but not into lanes, which would have to gather and would double the C.
func splitOnStrides(u *unit) {
	var needed guard
	fast := u.replaceStrides(func(_, areOne *ir.Expr) *ir.Expr {
		needed.require(ir.Truth(true), areOne)
		return ir.Index(1)
	})
	if len(needed.terms) == 0 {
		return
	}
	options := Options{Errors: u.Errors, Remarks: &diag.List{Fset: u.Remarks.Fset}, Disable: append([]string{"rivals", "lanes"}, u.Disable...)}
	u.general = &generalVersion{unit{Func: new(*u.Func), Options: options, report: newReport(u.Body)}, needed.condition()}
	u.Body = ir.Copy(fast, nil, nil)
}

// joinOnStrides makes one kernel of the two again. A C compiler takes a long chain of tests to fail,
// and would then keep its registers for the slow loops, so it is told which versions run.
func joinOnStrides(u *unit) {
	g := u.general
	if g == nil {
		return
	}
	joined := []ir.Stmt{&ir.If{Cond: g.unless, Then: u.Body, Else: g.Body, Versioned: true}}
	u.general, u.Body = nil, ir.Map(joined, func(s *ir.If) []ir.Stmt {
		if s.Versioned {
			s.Cond = ir.Negate(ir.Prelude("suri_unlikely", ir.Bool, ir.Negate(s.Cond)))
		}
		return []ir.Stmt{s}
	})
}

// replaceStrides returns the body with what f makes of each stride that it reads. f also gets a
// condition under which that is 1, which in an array of views covers them all.
func (u *unit) replaceStrides(f func(stride, areOne *ir.Expr) *ir.Expr) []ir.Stmt {
	if len(u.Strides) == 0 {
		return u.Body
	}
	var replace func(e *ir.Expr) *ir.Expr
	replace = func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Addr && e.Args[0].Root().Var == u.Args {
			return e
		}
		if e.Root().Var != u.Args {
			return nil
		}
		areOne, one := ir.Truth(true), ir.Index(1)
		for _, stride := range u.Strides {
			if holdsPart(e, stride) {
				areOne = ir.Binary(ir.AndAlso, areOne, ir.Binary(ir.AndAlso, ir.Binary(ir.Le, one, stride), ir.Binary(ir.Le, stride, one)))
			}
		}
		switch {
		case areOne.Is(1) || e.Type.Kind == ir.Array:
			return e
		case e.Type.IsScalar():
			return f(e, areOne)
		}
		parts := make([]*ir.Expr, len(e.Type.Fields))
		for i := range parts {
			parts[i] = e.Member(i).Rewrite(replace)
		}
		return ir.ComposeOf(e.Type, parts...)
	}
	return ir.Substitute(u.Body, replace)
}

// holdsPart reports whether the place whole is or holds part, at some index of each array on the way.
func holdsPart(whole, part *ir.Expr) bool {
	path := func(e *ir.Expr) (fields []int) {
		for ; e.Op != ir.Ref; e = e.Args[0] {
			fields = slices.Insert(fields, 0, e.Field)
		}
		return fields
	}
	outer, inner := path(whole), path(part)
	return len(outer) <= len(inner) && slices.Equal(outer, inner[:len(outer)])
}
