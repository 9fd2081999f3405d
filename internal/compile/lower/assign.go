package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

func (l *lowerer) declStmt(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || d.Tok != token.VAR {
			continue
		}
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
			if len(spec.Values) == 0 {
				l.define(l.info.Defs[name], value{data: ir.ZeroOf(l.typeOf(spec.Type))})
			}
		}
		if len(spec.Values) > 0 {
			l.assignAll(names, spec.Values)
		}
	}
}

func (l *lowerer) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assignAll(s.Lhs, s.Rhs)
		return
	}
	l.prepare(s.Lhs[0], s.Rhs[0])
	dst := l.expr(s.Lhs[0])
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	l.assign(s.Pos(), dst, l.arithmetic(at(s.TokPos), op, l.goType(s.Lhs[0]), dst, l.expr(s.Rhs[0])))
}

func (l *lowerer) incDecStmt(s *ast.IncDecStmt) {
	dst, op := l.operand(s.X), token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	l.assign(s.Pos(), dst, l.arithmetic(s, op, l.goType(s.X), dst, constantOf(dst.Type, constantOne)))
}

func (l *lowerer) assignAll(lhs, rhs []ast.Expr) {
	l.prepare(slices.Concat(lhs, rhs)...)
	l.store(lhs, l.values(rhs, func(i int) types.Type {
		if isBlank(lhs[i]) {
			return nil
		}
		return l.info.TypeOf(lhs[i])
	}))
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

// store assigns values to the places and new variables in lhs. As in Go, all the places and
// values are settled before anything is assigned.
func (l *lowerer) store(lhs []ast.Expr, values []value) {
	places := make([]*ir.Expr, len(lhs))
	assignments := 0
	for i, e := range lhs {
		if id, ok := e.(*ast.Ident); !isBlank(e) && (!ok || l.info.Defs[id] == nil) {
			places[i] = l.expr(e)
			assignments++
		}
	}
	if assignments > 1 {
		for i, place := range places {
			if place != nil {
				places[i] = l.settle(place)
				values[i].data = l.keep("value", values[i].data)
			}
		}
	}
	for i, e := range lhs {
		if id, ok := e.(*ast.Ident); ok && places[i] == nil {
			l.define(l.info.Defs[id], values[i])
		}
	}
	for i, place := range places {
		if place != nil {
			l.assign(lhs[i].Pos(), place, values[i].data)
		}
	}
}

// settle returns the same place, with the indices and pointers that lead to it fixed.
func (l *lowerer) settle(place *ir.Expr) *ir.Expr {
	switch place.Op {
	case ir.Member:
		return l.settle(place.Args[0]).Member(place.Field)
	case ir.Element:
		return l.settle(place.Args[0]).At(l.keep("i", place.Args[1]))
	case ir.Deref:
		return l.keep("p", place.Args[0]).Deref()
	default:
		return place
	}
}
