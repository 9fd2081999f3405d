package analysis

import (
	"math"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// A Bound is an interval as a formula in a launch's arguments and sizes. A U64 is read as an I64.
type Bound struct {
	formula

	Always  interval.Interval // in any launch
	Typical interval.Interval // in one with the made-up arguments below, which is good only for guessing
}

type formula struct {
	Step interval.Step // its operands count only if there are no Args
	Args [2]*Bound
}

const typicalInteger, typicalLength = 48, 1 << 12

var naturals = interval.Interval{Hi: math.MaxInt64}

// Fixed reports whether b is the same in every launch.
func (b *Bound) Fixed() bool { return b.Step.Op == interval.Const }

// Exact reports whether b is a single number once a launch is given.
func (b *Bound) Exact() bool { return b.Typical.Lo == b.Typical.Hi }

// defeatsItself reports whether b rests on at most one length, and may be negative whether that is
// small or large. So it is with the room for x[i+1], if all that is known of i is that x[i] passed.
func (b *Bound) defeatsItself() bool {
	var only *Bound
	several, large := false, make(map[*Bound]interval.Interval)
	var eval func(b *Bound) interval.Interval
	eval = func(b *Bound) interval.Interval {
		v, done := large[b]
		switch {
		case done:
		case b.Fixed():
			v = b.Always
		case b.Args[0] == nil:
			several, only, v = only != nil, b, interval.Point(math.MaxInt32)
		default:
			v = interval.Apply(b.Step.Op, eval(b.Args[0]), eval(b.Args[1]))
		}
		large[b] = v
		return v
	}
	return !b.Typical.Natural() && !eval(b).Natural() && !several && (only == nil || only.Always == naturals)
}

// Small reports whether b is likely to lie within 32 bits.
func (b *Bound) Small() bool { return b.Typical.Within(RangeOf(ir.I32)) }

// RangeOf returns all the values of an integer type.
func RangeOf(t *ir.Type) interval.Interval {
	if t.Size == 8 || t.Kind == ir.Float {
		return interval.All
	}
	return interval.Interval{Lo: t.Least().Int64(), Hi: t.Greatest().Int64()}
}

// bounds makes Bounds, each formula once.
type bounds map[formula]*Bound

func (all bounds) intern(b Bound) *Bound {
	if all[b.formula] == nil {
		all[b.formula] = &b
	}
	return all[b.formula]
}

func (all bounds) fixed(v interval.Interval) *Bound {
	return all.input(interval.Step{Op: interval.Const, A: v.Lo, B: v.Hi}, v, v)
}

func (all bounds) point(v int64) *Bound { return all.fixed(interval.Point(v)) }

func (all bounds) input(s interval.Step, always, typical interval.Interval) *Bound {
	return all.intern(Bound{formula{Step: s}, always, typical})
}

// apply returns a op b, in its simplest form.
func (all bounds) apply(op interval.Op, a, b *Bound) *Bound {
	always, typical := interval.Apply(op, a.Always, b.Always), interval.Apply(op, a.Typical, b.Typical)
	switch {
	case a.Fixed() && b.Fixed() || always.Lo >= always.Hi:
		return all.fixed(always)
	case op == interval.Given && b.Always.Natural(),
		(op == interval.Meet || op == interval.Wrap) && b.Fixed() && a.Always.Within(b.Always),
		(op == interval.Meet || op == interval.Hull || op == interval.Span) && a == b,
		(op == interval.Add || op == interval.Sub) && b.Always == interval.Point(0):
		return a
	case op == interval.Meet && a.Fixed() && b.Always.Within(a.Always):
		return b
	case typical == always: // the launch is unlikely to say more
		return all.fixed(always)
	case typical.Empty(): // by an accident of the made-up arguments
		typical = interval.Apply(interval.Hull, a.Typical, interval.Point(b.Typical.Hi))
	}
	return all.intern(Bound{formula{interval.Step{Op: op}, [2]*Bound{a, b}}, always, typical})
}

func (all bounds) plus(a *Bound, n int64) *Bound { return all.apply(interval.Add, a, all.point(n)) }

// upTo bounds an unsigned number that is at most b.
func (all bounds) upTo(b *Bound) *Bound {
	return all.apply(interval.Given, all.apply(interval.Span, all.point(0), b), b)
}
