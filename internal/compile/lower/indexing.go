package lower

import (
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// indexing returns how a kernel finds its items. Only a GPU's code can show kernel.ByThread.
func indexing(body []ir.Stmt) kernel.Indexing {
	if ir.Has(body, func(f *ir.For) bool { return f.Spread == ir.OverLaunch }) {
		return kernel.Spread
	}
	is := func(e *ir.Expr, name string) bool {
		for e.Op == ir.Convert {
			e = e.Args[0]
		}
		return e.Name == name
	}
	var counts, blocks, scaled int
	ir.Visit(body, func(e *ir.Expr) {
		switch {
		case e.Name == ir.BlockCount:
			counts++
		case e.Name == ir.BlockIndex:
			blocks++
		case e.Op == ir.Eq && e.Args[0].Name == ir.BlockIndex && e.Args[1].Is(0):
			blocks-- // asking for the first block finds no item
		case e.Op != ir.Mul:
		case is(e.Args[0], ir.BlockIndex) && is(e.Args[1], ir.ThreadCount), is(e.Args[1], ir.BlockIndex) && is(e.Args[0], ir.ThreadCount):
			scaled++
		}
	})
	switch {
	case counts > 0 || blocks == 0:
		return kernel.Strided
	case scaled < blocks:
		return kernel.ByBlock
	}
	return kernel.ByThread
}
