package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

var (
	lane    = ir.Prelude(ir.ThreadIndex, ir.I64)
	bound   = ir.Prelude(ir.BlockCount, ir.I64)
	varying = analysis.Shape{Varying: true}
)

func uniformity(body ...ir.Stmt) *analysis.Uniformity {
	return analysis.FindUniformity(body, func(e *ir.Expr) analysis.Shape {
		if e == lane {
			return analysis.Shape{Stride: 1}
		}
		return analysis.Shape{}
	}, nil)
}

func TestShapesOfExpressions(t *testing.T) {
	u := uniformity()
	require.True(t, u.Of(bound.Times(bound)).Uniform())
	require.Equal(t, analysis.Shape{Stride: -3}, u.Of(bound.Minus(lane.Times(ir.Index(3)))))
	require.True(t, u.Of(lane.Plus(bound).Minus(lane.Plus(ir.Index(1)))).Uniform())
	require.Equal(t, varying, u.Of(lane.Times(bound)))
	require.Equal(t, varying, u.Of(ir.Cast(ir.I32, lane)), "it may wrap round between two lanes")
}

func TestACounterVariesOnlyIfLanesReadItAfterTheyPart(t *testing.T) {
	counted := func(limit *ir.Expr, readAfter bool) (shape analysis.Shape, divergent, partial bool) {
		k, end := &ir.Var{Name: "k", Type: ir.I64, Mutable: true}, new(ir.Label)
		step := &ir.Assign{Dst: k.Expr(), Src: k.Expr().Plus(ir.Index(1))}
		body := []ir.Stmt{&ir.Decl{Var: k, Init: ir.Index(0)}, &ir.Block{Label: end, Body: []ir.Stmt{&ir.Loop{Body: []ir.Stmt{
			&ir.If{Cond: limit.Less(k.Expr()), Then: []ir.Stmt{&ir.Exit{Label: end}}}, step,
		}}}}}
		if readAfter {
			body = append(body, &ir.Decl{Var: &ir.Var{Name: "last", Type: ir.I64}, Init: k.Expr()})
		}
		u := uniformity(body...)
		return u.Of(k.Expr()), u.Divergent(end), u.Partial(step)
	}
	for _, c := range []struct {
		limit                         *ir.Expr
		readAfter, divergent, partial bool
	}{{bound, true, false, false}, {lane, false, true, false}, {lane, true, true, true}} {
		shape, divergent, partial := counted(c.limit, c.readAfter)
		require.Equal(t, analysis.Shape{Varying: c.partial}, shape)
		require.Equal(t, c.divergent, divergent)
		require.Equal(t, c.partial, partial)
	}
}

func TestLanesThatSitOutABranchComeRoundAgain(t *testing.T) {
	n := &ir.Var{Name: "n", Type: ir.I64, Mutable: true}
	u := uniformity(&ir.Decl{Var: n, Init: ir.Index(0)}, &ir.Loop{Body: []ir.Stmt{
		&ir.If{Cond: n.Expr().Less(lane), Then: []ir.Stmt{&ir.Assign{Dst: n.Expr(), Src: n.Expr().Plus(bound)}}},
	}})
	require.Equal(t, varying, u.Of(n.Expr()))
}
