package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

var constantOne = constant.MakeInt64(1)

// A target is an enclosing loop or switch.
type target struct {
	name      string // its label, if it has one
	end, next *ir.Label
	binding   string // the method of Thread that it ranges over, if that forbids leaving it
}

func (l *lowerer) stmts(list []ast.Stmt) {
	for _, s := range list {
		if l.out.ended || l.exhausted {
			return
		}
		if l.frame.decl.File.Package.Path == load.DevicePath { // one error is enough for a call of it
			l.stmt(s, "")
		} else if !l.attempt(func() { l.stmt(s, "") }) {
			l.salvage(s)
		}
	}
}

// salvage looks for more errors in the bodies of a statement that has been given up.
func (l *lowerer) salvage(s ast.Stmt) {
	ast.Inspect(s, func(n ast.Node) bool {
		var body []ast.Stmt
		switch n := n.(type) {
		case *ast.FuncLit, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return false
		case *ast.BlockStmt:
			if body = n.List; len(body) > 0 && isClause(body[0]) {
				return true
			}
		case *ast.CaseClause:
			body = n.Body
		case *ast.IfStmt:
			if body = []ast.Stmt{n}; n == s {
				return true
			}
		default:
			return true
		}
		l.nested(func() { l.conditionally(func() { l.stmts(body) }) })
		return false
	})
}

func isClause(s ast.Stmt) bool {
	_, ok := s.(*ast.CaseClause)
	return ok
}

func (l *lowerer) stmt(s ast.Stmt, label string) {
	if s != nil {
		defer func(outer token.Pos) { l.pos = outer }(l.pos)
		l.pos = s.Pos()
	}
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.stmts(s.List)
	case *ast.LabeledStmt:
		l.stmt(s.Stmt, s.Label.Name)
	case *ast.DeclStmt:
		if d, ok := s.Decl.(*ast.GenDecl); ok {
			l.declStmt(d)
		}
	case *ast.AssignStmt:
		l.assignStmt(s)
	case *ast.IncDecStmt:
		l.incDecStmt(s)
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			l.call(call)
		} else {
			l.expr(s.X)
		}
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.BranchStmt:
		l.branchStmt(s)
	case *ast.IfStmt:
		l.stmt(s.Init, "")
		cond := l.operand(s.Cond)
		l.conditionally(func() { l.branch(cond, func() { l.stmts(s.Body.List) }, func() { l.stmt(s.Else, "") }) })
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.ForStmt:
		l.forStmt(s, &target{name: label})
	case *ast.RangeStmt:
		l.rangeStmt(s, &target{name: label})
	default:
		l.unsupported(s)
	}
}

// conditionally runs f, which lowers something in a branch or a loop.
func (l *lowerer) conditionally(f func()) {
	outer := l.place
	l.place.conditional = true
	f()
	l.place = outer
}

// breakable runs f, which lowers the loop or switch t.
func (l *lowerer) breakable(t *target, f func()) {
	frame := l.frame
	t.end = new(ir.Label)
	frame.targets = append(frame.targets, t)
	l.conditionally(f)
	frame.targets = frame.targets[:len(frame.targets)-1]
}

func (l *lowerer) branchStmt(s *ast.BranchStmt) {
	if s.Tok == token.GOTO {
		l.refuse(s, "a kernel cannot use goto; use a labelled break or continue")
	}
	targets := l.frame.targets
	for i, t := range slices.Backward(targets) {
		switch {
		case s.Label != nil && s.Label.Name != t.name:
		case s.Tok == token.BREAK:
			l.leave(s, targets[i:])
			l.exit(t.end)
			return
		case s.Tok == token.CONTINUE && t.next != nil:
			l.leave(s, targets[i+1:])
			l.exit(t.next)
			return
		}
	}
}

// leave checks that s may jump out of targets.
func (l *lowerer) leave(s ast.Stmt, targets []*target) {
	for _, t := range targets {
		if t.binding != "" {
			l.refuse(s, "leaving a loop over t.%s would drop the items that remain; use continue", t.binding)
		}
	}
}

func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	l.stmt(s.Init, "")
	tag := ir.Truth(true)
	if s.Tag != nil {
		tag = l.keep("tag", l.operand(s.Tag))
	}
	var clauses []*ast.CaseClause
	breaks, falls := false, false
	for _, c := range s.Body.List {
		if clause, ok := c.(*ast.CaseClause); ok {
			clauses, falls = append(clauses, clause), falls || fallsThrough(clause)
		}
	}
	for n := range ast.Preorder(s.Body) {
		branch, ok := n.(*ast.BranchStmt)
		breaks = breaks || ok && branch.Tok == token.BREAK
	}

	cases := func() { l.choose(s, tag, clauses, 0, func(i int) { l.stmts(clauses[i].Body) }) }
	if falls {
		cases = func() { l.fallingCases(s, tag, clauses) }
	}
	t := &target{name: label}
	l.breakable(t, func() {
		if breaks {
			l.labelled(t.end, cases)
		} else {
			cases() // in the same list, so that a constant switch can return a constant
		}
	})
}

func fallsThrough(c *ast.CaseClause) bool {
	var last ast.Stmt
	for _, s := range c.Body {
		if _, empty := s.(*ast.EmptyStmt); !empty {
			last = s
		}
	}
	for labelled, ok := last.(*ast.LabeledStmt); ok; labelled, ok = last.(*ast.LabeledStmt) {
		last = labelled.Stmt
	}
	branch, ok := last.(*ast.BranchStmt)
	return ok && branch.Tok == token.FALLTHROUGH
}

// choose tests the clauses from first on, and runs chosen in the branch for each.
func (l *lowerer) choose(s *ast.SwitchStmt, tag *ir.Expr, clauses []*ast.CaseClause, first int, chosen func(clause int)) {
	isDefault := func(c *ast.CaseClause) bool { return c.List == nil }
	switch {
	case first == len(clauses):
		if i := slices.IndexFunc(clauses, isDefault); i >= 0 {
			chosen(i)
		}
	case isDefault(clauses[first]):
		l.choose(s, tag, clauses, first+1, chosen)
	default:
		matches := ir.Truth(false)
		for _, e := range clauses[first].List {
			matches = l.shortCircuit(e.Pos(), ir.OrElse, matches, func() *ir.Expr {
				l.prepare(e)
				return l.compare(e, tag, l.exprAs(e, l.info.TypeOf(s.Tag)))
			})
		}
		l.branch(matches, func() { chosen(first) }, func() { l.choose(s, tag, clauses, first+1, chosen) })
	}
}

// fallingCases lowers a switch with fallthrough, by way of the number of the clause to run.
func (l *lowerer) fallingCases(s *ast.SwitchStmt, tag *ir.Expr, clauses []*ast.CaseClause) {
	current := l.variable("clause", s.Pos(), ir.Index(-1))
	enter := func(i int) { l.assign(s.Pos(), current, ir.Index(int64(i))) }
	l.choose(s, tag, clauses, 0, enter)
	for i, c := range clauses {
		l.branch(ir.Binary(ir.Eq, current, ir.Index(int64(i))), func() {
			l.stmts(c.Body)
			if fallsThrough(c) {
				enter(i + 1)
			}
		}, nil)
	}
}
