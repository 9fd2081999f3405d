package opt

import "github.com/suri/suri/internal/compile/ir"

func removeDeadCode(u *unit) { u.Body = ir.RemoveDead(u.Body) }
