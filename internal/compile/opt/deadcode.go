package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

func removeDeadCode(u *unit) { u.Body = removeUnused(u.Body) }

// removeUnused drops the variables of body that nothing reads, and branches that do nothing. body
// may be a part of a kernel, so a variable that it does not declare may be read later.
func removeUnused(body []ir.Stmt) []ir.Stmt {
	for changed := true; changed; {
		changed = false
		used, own := make(analysis.VarSet), make(analysis.VarSet)
		for s := range ir.All(body) {
			own[ir.Declares(s)] = true
			for _, e := range ir.Exprs(s) {
				if a, ok := s.(*ir.Assign); !ok || e != a.Dst || e.Op != ir.Ref || e == a.Src {
					e.Any(func(e *ir.Expr) bool { used[e.Var] = true; return false })
				}
			}
		}
		body = ir.Map(body, func(s ir.Stmt) []ir.Stmt {
			dead := false
			switch s := s.(type) {
			case *ir.Decl:
				dead = !used[s.Var]
			case *ir.Assign:
				dead = s.Dst.Op == ir.Ref && own[s.Dst.Var] && !used[s.Dst.Var]
			case *ir.If:
				dead = len(s.Then)+len(s.Else) == 0
			case *ir.Effect:
				if s.Atomic != nil && !used[s.Result] {
					s.Result = nil
				}
			}
			if changed = changed || dead; dead {
				return nil
			}
			return []ir.Stmt{s}
		})
	}
	return body
}
