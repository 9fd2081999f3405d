package ir

import "slices"

// A Helper is a pure function of numbers that cannot fault, such as the exponential. The passes see
// only a Call of it, which keeps loops small; one that needs to look inside uses Inline.
type Helper struct {
	Name   string
	Params []*Var
	Body   []Stmt // ends in the Decl of its result
}

// Call returns a call of h.
func (h *Helper) Call(args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: Declares(h.Body[len(h.Body)-1]).Type, Name: h.Name, Args: args, Helper: h}
}

// Inline returns a copy of list in which the body of each Helper stands before the statement that called it.
func Inline(list []Stmt) []Stmt {
	return Map(list, func(s Stmt) (before []Stmt) {
		var inline func(e *Expr) *Expr
		inline = func(e *Expr) *Expr {
			if e.Helper == nil {
				return nil
			}
			body := e.Helper.Body
			for i, param := range e.Helper.Params {
				arg := e.Args[i].Rewrite(inline)
				if arg.Op != Const {
					v := &Var{Name: param.Name, Type: param.Type, Def: arg}
					before, arg = append(before, &Decl{Var: v, Init: arg}), v.Expr()
				}
				body = Copy(body, param, arg)
			}
			before = slices.Concat(before, body)
			return Declares(body[len(body)-1]).Expr()
		}
		exprs, _ := parts(s)
		for _, e := range exprs {
			*e = (*e).Rewrite(inline)
		}
		return append(before, s)
	})
}
