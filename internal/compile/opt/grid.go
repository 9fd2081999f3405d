package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// The columns of a block's tile, as the compiler asks for them.
const (
	divergentCols = 8   // a compact warp, whose lanes are likelier to loop alike
	reusingCols   = 64  // several rows, which share their neighbours' loads through the cache
	streamingCols = 256 // long runs of memory
)

// tileGrid turns a kernel's one loop over a matrix or a box into a loop along each axis. Its launch
// then has as many dimensions, each block takes a tile, and no thread divides to find its cell.
// The host must know the grid's extents, and the kernel must not care how its blocks are numbered.
func tileGrid(u *unit) {
	numbered := ir.Any(ir.Map(u.Body, func(f *ir.For) []ir.Stmt {
		if f.Spread == ir.OverLaunch {
			return f.Body
		}
		return []ir.Stmt{f}
	}), func(e *ir.Expr) bool { return e.Name == ir.BlockIndex || e.Name == ir.BlockCount })
	if numbered || launchLoops(u.Body) != 1 {
		return
	}
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		f, ok := s.(*ir.For)
		if !ok || len(f.Axes) < 2 || !all(f.Axes, func(v *ir.Var) bool { return known.Of(v.Below).Exact() }) {
			return nil
		}
		u.Tuning.TileCols = u.tileCols(f)
		body := slices.DeleteFunc(slices.Clone(f.Body), func(s ir.Stmt) bool { return slices.Contains(f.Axes, ir.Declares(s)) })
		for i, v := range f.Axes { // the slowest is innermost, where it can be batched
			axis := int64(len(f.Axes) - 1 - i)
			u.step(interval.Extent, axis, u.bound(known.Of(v.Below)))
			place := &ir.Var{Name: v.Name, Type: v.Type, NonNegative: true}
			body = []ir.Stmt{&ir.For{
				Var: place, Lo: ir.AxisPlace(axis), Hi: v.Below, Step: ir.AxisStride(axis), Spread: ir.OverLaunch, Pos: f.Pos,
				Body: ir.RemoveDead(ir.Copy(body, v, place.Expr())),
			}}
		}
		return replaceBy(body...)
	})
}

func launchLoops(body []ir.Stmt) (n int) {
	for f := range ir.Each[*ir.For](body) {
		if f.Spread == ir.OverLaunch {
			n++
		}
	}
	return n
}

// tileCols chooses the shape of a block by what the loop f does.
func (u *unit) tileCols(f *ir.For) int {
	if u.divergesAlongRow(f) {
		return divergentCols
	}
	const neighbours = 5 // so many accesses to one buffer are as good along a line
	accesses, pointers, reuses := make(map[*ir.Var]int), analysis.FindPointsTo(u.Func), !analysis.Innermost(f) && !declaresArray(f.Body)
	ir.Visit(f.Body, func(e *ir.Expr) {
		if e.Op == ir.Deref {
			for target := range pointers.Holders(e) {
				accesses[target]++
				reuses = reuses || target.Space == ir.Args && accesses[target] > neighbours
			}
		}
	})
	if reuses {
		return reusingCols
	}
	return streamingCols
}

// divergesAlongRow reports whether the usual path of f has a loop that cells of one row may break out
// of in different rounds. Where only the row decides that, a warp does best to lie along the row.
func (u *unit) divergesAlongRow(f *ir.For) bool {
	axes := make(map[*ir.Var]analysis.Shape)
	for _, v := range f.Axes {
		axes[v] = analysis.Shape{}
	}
	axes[f.Axes[len(f.Axes)-1]] = analysis.Shape{Stride: 1}
	shapes := analysis.FindUniformity(u.Body, func(e *ir.Expr) analysis.Shape {
		return analysis.Shape{Varying: e.Name == ir.ThreadIndex}
	}, axes)
	return slices.ContainsFunc(usualPath(f.Body), func(s ir.Stmt) bool {
		return (ir.Is[*ir.Loop](s) || ir.Is[*ir.For](s)) && slices.ContainsFunc(exits(s), shapes.Diverges)
	})
}
