package ir

// Sources returns the values that list gives to each whole variable.
func Sources(list []Stmt) map[*Var][]*Expr {
	sources := make(map[*Var][]*Expr)
	for s := range All(list) {
		if v, value := defines(s); v != nil {
			sources[v] = append(sources[v], value)
		}
	}
	return sources
}

// defines returns the variable to which s gives a value, if that is all that s does.
func defines(s Stmt) (v *Var, value *Expr) {
	switch s := s.(type) {
	case *Decl:
		return s.Var, s.Init
	case *Assign:
		return s.Dst.Var, s.Src
	}
	return nil, nil
}

// RemoveDead returns list without the variables on which neither its effects nor the results depend,
// and without branches that do nothing. A variable that list does not declare may be read later.
func RemoveDead(list []Stmt, results ...*Expr) []Stmt {
	live := findLive(list, results)
	swept := Map(list, func(s Stmt) []Stmt {
		if e, ok := s.(*Effect); ok && e.Atomic != nil && !live[e.Result] {
			e.Result = nil
		}
		branch, isBranch := s.(*If)
		if v, _ := defines(s); v != nil && !live[v] || isBranch && len(branch.Then)+len(branch.Else) == 0 {
			return nil
		}
		return []Stmt{s}
	})
	if Count[*If](swept) < Count[*If](list) { // their conditions may have died with them
		return RemoveDead(swept, results...)
	}
	return swept
}

func findLive(list []Stmt, results []*Expr) map[*Var]bool {
	live, own, sources := make(map[*Var]bool), make(map[*Var]bool), Sources(list)
	var mark func(exprs []*Expr)
	mark = func(exprs []*Expr) {
		for _, e := range exprs {
			if mark(e.Args); e.Op == Ref && !live[e.Var] {
				live[e.Var] = true
				mark(sources[e.Var])
			}
		}
	}
	mark(results)
	for s := range All(list) {
		own[Declares(s)] = true
		if v, _ := defines(s); v == nil || !own[v] {
			mark(Exprs(s))
		}
	}
	return live
}
