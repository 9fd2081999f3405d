package lower

import (
	"go/ast"

	"github.com/suri/suri/internal/compile/ir"
)

// A group is a set of threads that run together.
type group uint8

const (
	wholeLaunch group = iota
	oneBlock
	oneWarp
	oneThread
)

// A place says where in a kernel a statement stands, whatever helpers lie between.
type place struct {
	group       group  // the threads that are sure to be together here
	loop        string // the method of Thread whose loop made it so
	conditional bool   // in a branch or loop
}

// A spread describes a loop method of device.Thread.
type spread struct {
	needs, gives group // the threads that must enter it together, and that share a round
	mayLeave     bool
}

var spreads = map[string]spread{
	"Grid":          {wholeLaunch, oneThread, false},
	"Grid2":         {wholeLaunch, oneThread, false},
	"Grid3":         {wholeLaunch, oneThread, false},
	"Blocks":        {wholeLaunch, oneBlock, false},
	"BlocksInOrder": {wholeLaunch, oneBlock, false},
	"Warps":         {wholeLaunch, oneWarp, false},
	"BlockWarps":    {oneBlock, oneWarp, false},
	"Threads":       {oneBlock, oneThread, true},
	"ThreadsAll":    {oneBlock, oneBlock, true},
	"Slots":         {oneBlock, oneThread, true},
	"SlotGroups":    {oneBlock, oneThread, true},
	"Strips":        {oneBlock, oneThread, true},
	"StripsAll":     {oneBlock, oneBlock, true},
	"Lanes":         {oneWarp, oneThread, true},
	"LanesAll":      {oneWarp, oneWarp, true},
}

// require refuses what, unless the threads of g are together here.
func (l *lowerer) require(n ast.Node, what string, g group) {
	if l.place.group <= g {
		return
	}
	who := [...]string{wholeLaunch: "the launch", oneBlock: "a block", oneWarp: "a warp"}[g]
	advice := "move it out of the loop"
	switch {
	case l.place.loop == "Threads" && g != wholeLaunch:
		advice += ", or range over t.ThreadsAll"
	case l.place.loop == "Lanes" && g == oneWarp:
		advice += ", or range over t.LanesAll"
	}
	l.refuse(n, "%s needs every thread of %s, so it cannot stand in a loop over t.%s; %s", what, who, l.place.loop, advice)
}

// threadLoop lowers a range over a function, which must be a loop method of device.Thread.
func (l *lowerer) threadLoop(s *ast.RangeStmt, t *target) {
	call, _ := ast.Unparen(s.X).(*ast.CallExpr)
	var method *ast.SelectorExpr
	if call != nil {
		method, _ = ast.Unparen(call.Fun).(*ast.SelectorExpr)
	}
	if method == nil || !l.isMethod(method) || !isThread(l.goType(method.X)) {
		l.refuse(s.X, "a kernel cannot range over a function, except a loop of device.Thread or an iterator of package slices, called right here; pass the body to a helper as a function literal")
	}
	name := method.Sel.Name
	kind := spreads[name]
	l.require(call, "t."+name, kind.needs)
	if name == "BlocksInOrder" {
		if l.hasTickets || l.place.conditional {
			l.refuse(call, onlyOneOrder)
		}
		l.hasTickets = true
	}
	if !kind.mayLeave {
		t.binding = name
	}
	l.operand(method.X)
	sizes := data(l.arguments(call))
	for i, n := range sizes {
		sizes[i] = l.keep("n", n)
	}
	l.loop(t, func() {
		l.place.group, l.place.loop = kind.gives, name
		loop := spreader{l, s, func(key, val *ir.Expr) { l.rangeRound(s, t, key, val) }}
		loop.lower(name, sizes)
	})
}

// A spreader lowers one loop of device.Thread. Each thread gets the indices that the Go function
// gives it, except where package opt later batches a GPU kernel's only loop over the launch.
type spreader struct {
	*lowerer
	syntax *ast.RangeStmt
	body   func(key, val *ir.Expr)
}

func (s spreader) lower(name string, sizes []*ir.Expr) {
	n, single := sizes[0], func(i *ir.Expr) { s.body(i, nil) }
	switch name {
	case "Grid":
		s.grid(sizes, func(at []*ir.Expr) { single(at[0]) })
	case "Grid2":
		s.grid(sizes, func(at []*ir.Expr) { s.body(at[0], at[1]) })
	case "Grid3":
		s.grid(sizes, func(at []*ir.Expr) { single(ir.ComposeOf(cellType, at...)) })
	case "Blocks":
		s.overLaunch(n, ir.Index(0), ir.Index(1), single)
	case "BlocksInOrder":
		s.overLaunch(n, ir.Index(0), ir.Index(1), func(*ir.Expr) {
			ticket := s.effect(&ir.Effect{Kind: ir.Collective, Name: "suri_ticket", Args: one(n)}, ir.I64)
			ticket.Var.NonNegative = true
			single(ticket)
		})
	case "Warps":
		s.overLaunch(n, s.warp(), s.warps(), single)
	case "BlockWarps":
		s.overGroup(n, s.warp(), s.warps(), single)
	case "Threads":
		s.overGroup(n, s.thread(), s.blockSize(), single)
	case "Lanes":
		s.overGroup(n, s.lane(), s.warpSize(), single)
	case "ThreadsAll":
		s.padded(n, s.thread(), s.blockSize())
	case "LanesAll":
		s.padded(n, s.lane(), s.warpSize())
	case "Slots":
		s.slots(n, ir.NoHint)
	case "SlotGroups":
		s.slots(n, ir.Groups)
	case "Strips", "StripsAll":
		s.strips(sizes[0], sizes[1], name == "StripsAll")
	}
}

func (s spreader) counted(f *ir.For, body func(i *ir.Expr)) {
	f.Pos = s.blame(s.syntax.Pos())
	s.count(nameOf(s.syntax.Key), f, body)
}

// overLaunch spreads 0..n over the members of all blocks, of which this is one in its own block.
func (s spreader) overLaunch(n, member, members *ir.Expr, body func(i *ir.Expr)) {
	if s.fn.Target.SIMT() {
		s.counted(s.strided(n, member, members), body)
		return
	}
	lo, hi := s.run(n)
	s.counted(&ir.For{Lo: lo, Hi: hi, Spread: ir.OverLaunch}, func(i *ir.Expr) {
		i.Var.Below = n
		body(i)
	})
}

func (s spreader) strided(n, member, members *ir.Expr) *ir.For {
	return &ir.For{Lo: blockIndex.Times(members).Plus(member), Hi: n, Step: blockCount.Times(members), Spread: ir.OverLaunch}
}

// index declares a variable that is used only where it lies in 0..n.
func (s spreader) index(name string, value, n *ir.Expr) *ir.Var {
	v := &ir.Var{Name: name, Type: ir.I64, NonNegative: true, Below: n, Def: value}
	s.emit(&ir.Decl{Var: v, Init: value})
	return v
}

// run returns the contiguous part of 0..n that falls to this block on the CPU.
func (s spreader) run(n *ir.Expr) (lo, hi *ir.Expr) {
	start := func(name string, block *ir.Expr) *ir.Expr {
		e := s.keep(name, ir.Prelude("suri_share", ir.I64, n, block, blockCount))
		e.Var.NonNegative = true
		return e
	}
	return start("first", blockIndex), start("end", blockIndex.Plus(ir.Index(1)))
}

// overGroup spreads 0..n over the members of a block or warp.
func (s spreader) overGroup(n, member, members *ir.Expr, body func(i *ir.Expr)) {
	if s.fn.Target.SIMT() && isConstant(expand(n)) {
		s.rounds(n, n, member, members, ir.NoHint, func(_, i *ir.Expr) { body(i) })
		return
	}
	s.counted(&ir.For{Lo: member, Hi: n, Step: members, Spread: ir.OverGroup}, body)
}

// rounds is overGroup for an n that is at most limit, as a loop whose count does not depend on the thread.
func (s spreader) rounds(n, limit, member, members *ir.Expr, hint ir.Hint, body func(round, i *ir.Expr)) {
	loop := &ir.For{Lo: ir.Index(0), Hi: limit.CeilDiv(members), Spread: ir.OverGroup, Hint: hint}
	s.count("slot", loop, func(round *ir.Expr) {
		i := s.index("i", round.Times(members).Plus(member), n)
		s.branch(i.Expr().Less(n), func() { body(round, i.Expr()) }, nil)
	})
}

func (s spreader) padded(n, member, members *ir.Expr) {
	s.counted(&ir.For{Lo: ir.Index(0), Hi: n, Step: members}, func(base *ir.Expr) {
		if !s.fn.Target.SIMT() {
			s.body(base, ir.Truth(true))
			return
		}
		i := s.keep("i", base.Plus(member))
		i.Var.NonNegative = true
		s.body(i, i.Less(n))
	})
}

func (s spreader) slots(n *ir.Expr, cpuHint ir.Hint) {
	if !s.fn.Target.SIMT() {
		s.counted(&ir.For{Lo: ir.Index(0), Hi: n, Spread: ir.OverGroup, Hint: cpuHint}, func(i *ir.Expr) { s.body(i, i) })
	} else if limit := constantLimit(expand(n)); limit != nil {
		s.rounds(n, limit, s.thread(), s.blockSize(), ir.Unroll, s.body)
	} else {
		s.rounds(n, n, s.thread(), s.blockSize(), ir.NoHint, s.body)
	}
}

// constantLimit returns a constant that e does not exceed, or nil.
func constantLimit(e *ir.Expr) *ir.Expr {
	switch {
	case isConstant(e):
		return e
	case e.Op == ir.Convert && e.Args[0].Type.Kind == ir.Signed && e.Type.Kind == ir.Signed && e.Type.Size > e.Args[0].Type.Size:
		if limit := constantLimit(e.Args[0]); limit != nil {
			return ir.Cast(e.Type, limit)
		}
	case e.Op == ir.Min:
		if limit := constantLimit(e.Args[0]); limit != nil {
			return limit
		}
		return constantLimit(e.Args[1])
	}
	return nil
}

var (
	blockIndex = ir.Prelude(ir.BlockIndex, ir.I64)
	blockCount = ir.Prelude(ir.BlockCount, ir.I64)
)

func (l *lowerer) tune(cpu, gpu *ir.Expr) *ir.Expr {
	if l.fn.Target.SIMT() {
		return gpu
	}
	return cpu
}

func (l *lowerer) thread() *ir.Expr { return l.tune(ir.Index(0), ir.Prelude(ir.ThreadIndex, ir.I64)) }
func (l *lowerer) blockSize() *ir.Expr {
	return l.tune(ir.Index(1), ir.Prelude(ir.ThreadCount, ir.I64))
}
func (l *lowerer) warpSize() *ir.Expr { return ir.Index(l.fn.Target.WarpSize) }
func (l *lowerer) lane() *ir.Expr     { return ir.Binary(ir.Rem, l.thread(), l.warpSize()) }
func (l *lowerer) warp() *ir.Expr     { return ir.Binary(ir.Div, l.thread(), l.warpSize()) }
func (l *lowerer) warps() *ir.Expr    { return ir.Binary(ir.Div, l.blockSize(), l.warpSize()) }
