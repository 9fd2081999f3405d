package lower

import (
	"go/ast"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// maxFields bounds the numbers in a value that is reduced field by field.
const maxFields = 64

// reduceFields lowers the function of that name in package device. If op treats each number in its
// values apart, by an operator that commutes, the reduction is a loop over the launch that keeps plain
// sums, minima and so on. The passes know how to make that fast.
func (l *lowerer) reduceFields(call ast.Node, n, identity *ir.Expr, op, item *function) []*ir.Expr {
	l.require(call, l.enteredBy(), wholeLaunch)
	l.requirePlain(call, identity.Type)
	operators := l.fieldOperators(call, identity.Type, op)
	if operators == nil {
		return []*ir.Expr{identity, ir.Truth(false)}
	}
	total := l.variable("total", call.Pos(), identity)
	loop := spreader{l, &ast.RangeStmt{For: call.Pos()}, func(i, _ *ir.Expr) {
		terms := numbersIn(l.keep("item", l.apply(call, item, []value{{data: i}})[0]))
		for k, place := range numbersIn(total) {
			l.assign(call.Pos(), place, ir.Binary(operators[k], place, terms[k]))
		}
	}}
	l.conditionally(func() {
		l.place.group, l.place.loop = oneThread, "Grid"
		loop.lower("Grid", one(l.keep("n", n)))
	})
	return []*ir.Expr{total, ir.Truth(true)}
}

// fieldOperators returns the operator that op applies to each number in a t, or nil if it does anything else.
func (l *lowerer) fieldOperators(call ast.Node, t *ir.Type, op *function) (operators []ir.Op) {
	if t.Size > 8*maxFields {
		return nil
	}
	a, b := (&ir.Var{Name: "a", Type: t}).Expr(), (&ir.Var{Name: "b", Type: t}).Expr()
	var result *ir.Expr
	body := l.nested(func() { result = l.apply(call, op, []value{{data: a}, {data: b}})[0] })
	known := make(formulas)
	if !known.follow(body) {
		return nil
	}
	left, right := numbersIn(a), numbersIn(b)
	for k, e := range numbersIn(known.of(result)) {
		if !slices.Contains([]ir.Op{ir.Add, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}, e.Op) ||
			!ir.Equal(e, ir.Binary(e.Op, left[k], right[k])) && !ir.Equal(e, ir.Binary(e.Op, right[k], left[k])) {
			return nil
		}
		operators = append(operators, e.Op)
	}
	return operators
}

// partsOf returns the fields or elements of e, which is a struct or an array.
func partsOf(e *ir.Expr) (parts []*ir.Expr) {
	for field := range e.Type.Fields {
		parts = append(parts, e.Member(field))
	}
	for i := range e.Type.Len {
		parts = append(parts, e.At(ir.Index(i)))
	}
	return parts
}

func numbersIn(e *ir.Expr) (numbers []*ir.Expr) {
	if e.Type.IsScalar() {
		return one(e)
	}
	for _, part := range partsOf(e) {
		numbers = append(numbers, numbersIn(part)...)
	}
	return numbers
}

// formulas give the value of each variable in terms of those that came from outside.
type formulas map[*ir.Var]*ir.Expr

func (f formulas) of(e *ir.Expr) *ir.Expr {
	switch e.Op {
	case ir.Member:
		return f.of(e.Args[0]).Member(e.Field)
	case ir.Element:
		return f.of(e.Args[0]).At(f.of(e.Args[1]))
	case ir.Ref:
		if formula, ok := f[e.Var]; ok {
			return formula
		}
		return e
	default:
		return e.Rewrite(func(part *ir.Expr) *ir.Expr {
			if part == e {
				return nil
			}
			return f.of(part)
		})
	}
}

// follow runs list, and reports whether it only declares and assigns, perhaps in short loops.
func (f formulas) follow(list []ir.Stmt) bool {
	return !slices.ContainsFunc(list, func(s ir.Stmt) bool { return !f.step(s) })
}

func (f formulas) step(s ir.Stmt) bool {
	switch s := s.(type) {
	case *ir.Decl:
		f[s.Var] = f.of(s.Init)
		return !s.Var.Aliased
	case *ir.Assign:
		return f.store(s.Dst, f.of(s.Src))
	case *ir.Check:
		return f.of(s.Holds()).Is(1)
	case *ir.For:
		trips, constant := s.Trips()
		constant = constant && trips <= maxFields && s.Step.Is(1) && ir.Count[*ir.For](s.Body) <= 1
		for i := int64(0); constant && i < trips; i++ {
			f[s.Var] = s.Lo.Plus(ir.Int(s.Var.Type, i))
			constant = f.follow(s.Body)
		}
		return constant
	default:
		return false
	}
}

// store sets a place to v, if that is a known part of a variable.
func (f formulas) store(place, v *ir.Expr) bool {
	if place.Op == ir.Ref {
		_, own := f[place.Var]
		f[place.Var] = v
		return own
	}
	if place.Op != ir.Member && place.Op != ir.Element || place.Args[0].Type.Size > 8*maxFields {
		return false
	}
	whole, part := f.of(place.Args[0]), ir.Index(int64(place.Field))
	if place.Op == ir.Element {
		part = f.of(place.Args[1])
	}
	parts := partsOf(whole)
	if part.Op != ir.Const || part.Bits >= uint64(len(parts)) {
		return false
	}
	parts[part.Bits] = v
	return f.store(place.Args[0], ir.ComposeOf(whole.Type, parts...))
}
