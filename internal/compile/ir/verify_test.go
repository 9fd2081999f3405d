package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/internal/compile/ir"
)

func TestVerifyNamesEachBrokenRule(t *testing.T) {
	fixed, changing := &ir.Var{Name: "fixed", Type: ir.I64}, &ir.Var{Name: "changing", Type: ir.I64, Mutable: true}
	one, label := ir.Index(1), new(ir.Label)
	declare := func(v *ir.Var) ir.Stmt { return &ir.Decl{Var: v, Init: one} }
	set := func(v *ir.Var, e *ir.Expr) ir.Stmt { return &ir.Assign{Dst: v.Expr(), Src: e} }
	block := func(body ...ir.Stmt) ir.Stmt { return &ir.Block{Label: label, Body: body} }
	count := func(v *ir.Var, body ...ir.Stmt) ir.Stmt {
		return &ir.For{Var: v, Lo: one, Hi: one, Step: one, Body: body}
	}
	exit := &ir.Exit{Label: label}

	sound := []ir.Stmt{declare(changing), block(count(fixed, set(changing, fixed.Expr()), exit)), block(declare(fixed))}
	assert.NoError(t, ir.Verify(&ir.Func{Body: sound}))
	for _, c := range []struct {
		problem string
		body    []ir.Stmt
	}{
		{"fixed is out of scope", []ir.Stmt{declare(changing), block(declare(fixed)), set(changing, fixed.Expr())}},
		{"fixed is out of scope", []ir.Stmt{declare(changing), count(fixed), set(changing, fixed.Expr())}},
		{"fixed is declared twice", []ir.Stmt{declare(fixed), block(declare(fixed))}},
		{"fixed cannot be assigned", []ir.Stmt{declare(fixed), set(fixed, one)}},
		{"changing cannot count a loop", []ir.Stmt{count(changing)}},
		{"1 has type i32, not i64", []ir.Stmt{declare(changing), set(changing, ir.Int(ir.I32, 1))}},
		{"1 has type u8, not i64", []ir.Stmt{declare(changing), set(changing, changing.Expr().Plus(ir.Int(ir.U8, 1)))}},
		{"1 has type i64, not b8", []ir.Stmt{&ir.If{Cond: one}}},
		{"1 is no kind of check", []ir.Stmt{&ir.Check{Op: ir.Eq, A: one, B: one}}},
		{"an exit lies outside its block", []ir.Stmt{block(), exit}},
		{"a block lies inside itself", []ir.Stmt{block(block())}},
	} {
		assert.EqualError(t, ir.Verify(&ir.Func{Body: c.body}), c.problem)
	}
}
