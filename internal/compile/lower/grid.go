package lower

import "github.com/suri/suri/internal/compile/ir"

// cellType is device.Cell.
var cellType = ir.StructOf([]ir.Field{{Name: "Plane", Type: ir.I64}, {Name: "Row", Type: ir.I64}, {Name: "Col", Type: ir.I64}})

// grid spreads over the launch the cells of a line, a matrix or a box. body gets a cell's place.
func (s spreader) grid(sizes []*ir.Expr, body func(at []*ir.Expr)) {
	last := len(sizes) - 1
	names := []string{"plane", "row", "col"}[2-last:]
	cells := sizes[0]
	if last > 0 {
		cells = ir.Index(1)
		for i, n := range sizes {
			sizes[i] = s.keep(names[i]+"s", notNegative(n))
			cells = cells.Times(sizes[i])
		}
		cells = s.keep("cells", cells)
	}
	switch {
	case s.fn.Target.SIMT():
		f := s.strided(cells, s.thread(), s.blockSize())
		s.counted(f, func(i *ir.Expr) {
			at := s.unravel(i, sizes)
			for k := range at {
				if last > 0 {
					at[k] = s.index(names[k], at[k], sizes[k]).Expr()
				}
				f.Axes = append(f.Axes, at[k].Var)
			}
			body(at)
		})
	case last == 0:
		s.overLaunch(cells, s.thread(), s.blockSize(), func(i *ir.Expr) { body(one(i)) })
	default:
		s.lines(cells, sizes[last], func(line, col *ir.Expr) { body(append(s.unravel(line, sizes[:last]), col)) })
	}
}

// lines runs over a CPU block's share of the cells, with an inner loop along each line of cols cells.
func (s spreader) lines(cells, cols *ir.Expr, body func(line, col *ir.Expr)) {
	lo, hi := s.run(cells)
	s.counted(&ir.For{Lo: ir.Binary(ir.Div, lo, cols), Hi: hi.CeilDiv(cols), Spread: ir.OverLaunch}, func(line *ir.Expr) {
		start := s.keep("start", line.Times(cols))
		from, to := s.keep("from", notNegative(lo.Minus(start))), ir.Binary(ir.Min, hi.Minus(start), cols)
		inner := &ir.For{Lo: from, Hi: to, Spread: ir.OverLaunch, Pos: s.blame(s.syntax.Pos())}
		s.count(nameOf(s.syntax.Value), inner, func(col *ir.Expr) { body(line, col) })
	})
}

// unravel returns the place of cell i in a grid of these sizes.
func (s spreader) unravel(i *ir.Expr, sizes []*ir.Expr) []*ir.Expr {
	at := make([]*ir.Expr, len(sizes))
	for k := len(sizes) - 1; k > 0; k-- {
		quotient := s.keep("quotient", i.Over(sizes[k]))
		i, at[k] = quotient, i.Minus(quotient.Times(sizes[k]))
	}
	at[0] = i
	return at
}

func notNegative(n *ir.Expr) *ir.Expr { return ir.Binary(ir.Max, n, ir.Index(0)) }
