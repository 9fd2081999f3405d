package lanes

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// reshape rearranges the branches of list so that stores come late, and need no mask of their own.
// Before a gang's first store, checks are cheaper and integers narrower.
func reshape(list []ir.Stmt) []ir.Stmt {
	list = ir.Map(list, func(b *ir.Block) []ir.Stmt {
		b.Body = exitsToElse(b.Body, b.Label)
		return []ir.Stmt{b}
	})
	return ir.Map(list, func(branch *ir.If) []ir.Stmt {
		if branch.Versioned {
			return []ir.Stmt{branch}
		}
		if merged := mergeStores(branch); merged != nil {
			return merged
		}
		if stores(branch.Then) && ir.Count[*ir.Check](branch.Else) > ir.Count[*ir.Check](branch.Then) {
			branch.Cond, branch.Then, branch.Else = ir.Negate(branch.Cond), branch.Else, branch.Then
		}
		return []ir.Stmt{branch}
	})
}

// exitsToElse turns "if c { store; continue }; rest" into "if c { store } else { rest }", in a list
// that ends where the block with this label does.
func exitsToElse(list []ir.Stmt, label *ir.Label) []ir.Stmt {
	for i, s := range list {
		branch, ok := s.(*ir.If)
		if !ok || len(branch.Else) > 0 || !stores(branch.Then) {
			continue
		}
		if exit := ir.FinalExit(branch.Then); exit != nil && exit.Label == label {
			return append(list[:i:i], &ir.If{Cond: branch.Cond, Then: branch.Then[:len(branch.Then)-1], Else: exitsToElse(list[i+1:], label)})
		}
	}
	return list
}

func isStore(s ir.Stmt) bool {
	a, ok := s.(*ir.Assign)
	return ok && a.Dst.Root().Op == ir.Deref
}

func stores(list []ir.Stmt) bool { return ir.Has(list, isStore) }

// mergeStores returns branch followed by one store, if both its sides end by storing to the same place, or else nil.
func mergeStores(branch *ir.If) []ir.Stmt {
	then, otherwise := finalStore(branch.Then), finalStore(branch.Else)
	if then == nil || otherwise == nil || !ir.Equal(then.Dst, otherwise.Dst) || then.Dst.Type.HasPointers() {
		return nil
	}
	v := &ir.Var{Name: "stored", Type: then.Dst.Type, Mutable: true}
	keep := func(list []ir.Stmt, store *ir.Assign) []ir.Stmt {
		return append(list[:len(list)-1:len(list)-1], &ir.Assign{Dst: v.Expr(), Src: store.Src})
	}
	return []ir.Stmt{
		&ir.Decl{Var: v, Init: ir.ZeroOf(v.Type)},
		&ir.If{Cond: branch.Cond, Then: keep(branch.Then, then), Else: keep(branch.Else, otherwise)},
		&ir.Assign{Dst: then.Dst, Src: v.Expr(), Pos: otherwise.Pos},
	}
}

// finalStore returns the store that ends list, if its place can be named after list.
func finalStore(list []ir.Stmt) *ir.Assign {
	if len(list) == 0 || !isStore(list[len(list)-1]) {
		return nil
	}
	inside := analysis.Declared(list...)
	store := *list[len(list)-1].(*ir.Assign) //nolint:forcetypeassert // isStore has seen to it
	store.Dst = store.Dst.Expand(func(v *ir.Var) bool { return inside[v] && v.Def.Stable() })
	if store.Dst.Any(func(e *ir.Expr) bool { return inside[e.Var] }) {
		return nil
	}
	return &store
}
