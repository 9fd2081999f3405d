package ir

// A Helper is a pure function of numbers that cannot fault, such as the exponential. The passes see
// only a Call of it, which keeps loops small. Package lanes looks inside.
type Helper struct {
	Name   string
	Params []*Var
	Body   []Stmt // ends in the Decl of its result
}

// Call returns a call of h.
func (h *Helper) Call(args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: Declares(h.Body[len(h.Body)-1]).Type, Name: h.Name, Args: args, Helper: h}
}
