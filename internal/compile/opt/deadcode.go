package opt

import "github.com/suri/suri/internal/compile/ir"

func removeDeadCode(u *unit) { u.Body = removeUnused(u.Body) }

// removeUnused drops the variables that nothing mentions, and branches that do nothing.
func removeUnused(body []ir.Stmt) []ir.Stmt {
	for changed := true; changed; {
		changed = false
		used := make(map[*ir.Var]bool)
		ir.Visit(body, func(e *ir.Expr) { used[e.Var] = true })
		body = ir.Map(body, func(s ir.Stmt) []ir.Stmt {
			decl, _ := s.(*ir.Decl)
			branch, _ := s.(*ir.If)
			if decl != nil && !used[decl.Var] || branch != nil && len(branch.Then)+len(branch.Else) == 0 {
				changed = true
				return nil
			}
			return []ir.Stmt{s}
		})
	}
	return body
}
