package lanes

import "github.com/suri/suri/internal/compile/ir"

// loop emits a Loop for the statement source.
func (f *flattener) loop(source ir.Stmt, body func()) {
	f.flush()
	for _, o := range f.objects {
		for _, c := range o.cells {
			if f.carried[change{source, o.key, c.offset}] {
				f.held.set(c, nil)
			}
		}
	}
	f.epoch++
	f.loops = append(f.loops, source)
	list, _ := f.nested(body)
	f.loops = f.loops[:len(f.loops)-1]
	f.emit(&ir.Loop{Body: list, Pos: ir.Position(source)})
}

func (f *flattener) counted(s *ir.For) {
	bounds := &ir.For{Lo: f.atom(s.Lo), Hi: f.atom(s.Hi), Step: f.atom(s.Step)}
	trips, constant := bounds.Trips()
	if constant && f.unrolls(s, trips) {
		for i := int64(0); i < trips && !f.ended; i++ {
			f.declare(s.Var, []value{{atom: bounds.Lo.Plus(ir.Int(s.Var.Type, i))}})
			f.stmts(s.Body)
		}
		return
	}
	end, counter := new(ir.Label), &ir.Var{Name: s.Var.Name, Type: s.Var.Type, Mutable: true}
	if constant {
		f.trips[end] = trips
	}
	f.emit(&ir.Decl{Var: counter, Init: bounds.Lo})
	f.labelled(end, func() {
		f.loop(s, func() {
			i := f.define(s.Var.Name, counter.Expr())
			f.branch(f.name(ir.Negate(i.Less(bounds.Hi))), func() { f.exit(end) }, func() {})
			f.declare(s.Var, []value{{atom: i}})
			if f.stmts(s.Body); !f.ended {
				f.emit(&ir.Assign{Dst: counter.Expr(), Src: f.name(i.Plus(bounds.Step))})
			}
		})
	})
}

func (f *flattener) unrolls(s *ir.For, trips int64) bool {
	if trips > maxUnroll {
		return false
	}
	indexes := ir.Any(s.Body, func(e *ir.Expr) bool {
		return (e.Op == ir.Element || e.Op == ir.Offset && f.pointsTo.Exactly(e).Any(f.isVariable)) && e.Args[1].Expanded().Mentions(s.Var)
	})
	size := trips * operations(s.Body)
	return trips <= 1 || size <= smallUnrolled && !holdsLongLoop(s.Body) || indexes && size <= largeUnrolled
}

// operations counts those in list, as if its short loops were unrolled.
func operations(list []ir.Stmt) (n int64) {
	for _, s := range list {
		for _, e := range ir.Exprs(s) {
			e.Any(func(e *ir.Expr) bool {
				if e.Helper != nil {
					n += operations(e.Helper.Body)
				} else if e.Op >= ir.Add && e.Op <= ir.Convert || e.Op == ir.Deref || e.Op == ir.Call {
					n++
				}
				return false
			})
		}
		n++
		for _, inner := range ir.Lists(s) {
			n += max(1, shortTrips(s)) * min(operations(inner), maxStatements)
		}
	}
	return n
}

// shortTrips returns the rounds of s if it is a short counted loop, and otherwise -1.
func shortTrips(s ir.Stmt) int64 {
	if f, ok := s.(*ir.For); ok {
		if trips, constant := f.Trips(); constant && trips <= maxUnroll {
			return trips
		}
	}
	return -1
}

func holdsLongLoop(list []ir.Stmt) bool {
	return ir.Has(list, func(s ir.Stmt) bool { return ir.IsLoop(s) && shortTrips(s) < 0 })
}
