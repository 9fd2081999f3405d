package lower

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A mutation is how a variable can change after it is declared.
type mutation uint8

const (
	assigned mutation = 1 << iota // by a statement that names it
	aliased                       // through a pointer, a slice or a function literal
)

type mutations map[types.Object]mutation

// findMutations returns what can change the variables that root mentions.
func findMutations(info *types.Info, root ast.Node) mutations {
	found := make(mutations)
	mark := func(e ast.Expr, how mutation) {
		if obj := owner(info, e, false); obj != nil {
			found[obj] |= how
		}
	}
	for n := range ast.Preorder(root) {
		for _, e := range assignedBy(n) {
			mark(e, assigned)
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			for obj := range findMutations(info, n.Body) {
				if obj.Pos() < n.Pos() {
					found[obj] |= aliased
				}
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				mark(n.X, aliased)
			}
		case *ast.SliceExpr:
			if !indirect(info.TypeOf(n.X)) {
				mark(n.X, aliased)
			}
		case *ast.SelectorExpr:
			if takesAddress(info.Selections[n]) {
				mark(n.X, aliased)
			}
		}
	}
	return found
}

// assignedBy returns the places that n stores in, including new variables.
func assignedBy(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	}
	return nil
}

// owner returns the existing variable of which the place e is a part, or nil.
// What a variable points to counts as a part only if deep is set.
func owner(info *types.Info, e ast.Expr, deep bool) types.Object {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.Ident:
			return info.Uses[x]
		case *ast.SelectorExpr:
			if info.Selections[x] == nil {
				return info.Uses[x.Sel]
			}
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.SliceExpr:
			e = x.X
		default:
			return nil
		}
		if !deep && indirect(info.TypeOf(e)) {
			return nil
		}
	}
}

// indirect reports whether the elements or fields of a t lie elsewhere.
func indirect(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return true
	}
	return false
}

// takesAddress reports whether sel, which may be nil, gives a method the address of its operand.
func takesAddress(sel *types.Selection) bool {
	if sel == nil {
		return false
	}
	_, isPointer := sel.Recv().Underlying().(*types.Pointer)
	return hasPointerReceiver(sel.Obj()) && !isPointer
}

func hasPointerReceiver(obj types.Object) bool {
	method, ok := obj.(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return false
	}
	_, ok = types.Unalias(method.Signature().Recv().Type()).(*types.Pointer)
	return ok
}
