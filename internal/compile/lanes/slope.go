package lanes

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// slopes guesses the strides of integers that are linear in most gangs but not in all, as an index is
// that is clamped or wrapped at an edge. An access tests such a guess, and gathers if it is wrong.
type slopes struct {
	shapes  *analysis.Uniformity
	sources map[*ir.Var][]*ir.Expr
	guesses map[*ir.Var]analysis.Shape
}

func guessSlopes(r *round, shapes *analysis.Uniformity) *slopes {
	return &slopes{shapes, ir.Sources(r.body), make(map[*ir.Var]analysis.Shape)}
}

var unknown = analysis.Shape{Varying: true}

// of returns the shape that e most often has.
func (s *slopes) of(e *ir.Expr) analysis.Shape {
	if shape := s.shapes.Of(e); !shape.Varying || !e.Type.IsInteger() || e.Op == ir.Deref {
		return shape
	}
	if e.Op == ir.Ref {
		return s.variable(e.Var)
	}
	a, last := s.of(e.Args[0]), e.Args[len(e.Args)-1]
	b := s.of(last)
	switch {
	case isChoice(e):
		return either(s.of(e.Args[1]), b)
	case e.Op == ir.Min || e.Op == ir.Max:
		return either(a, b)
	case !b.Uniform() || a != (analysis.Shape{Stride: 1}):
	case e.Op == ir.Shr && last.Op == ir.Const && last.Bits >= 6:
		return analysis.Shape{}
	case last.Op == ir.Const && last.Int64() < maxLanes-1: // it changes within most gangs
	case e.Op == ir.Rem || e.Op == ir.And:
		return a
	case e.Op == ir.Div:
		return analysis.Shape{}
	}
	return analysis.Linear(e, a, b)
}

func (s *slopes) variable(v *ir.Var) analysis.Shape {
	if guess, ok := s.guesses[v]; ok {
		return guess
	}
	s.guesses[v] = unknown
	for i, source := range s.sources[v] {
		if guess := s.of(source); i == 0 {
			s.guesses[v] = guess
		} else {
			s.guesses[v] = either(s.guesses[v], guess)
		}
	}
	if v.Mutable && s.guesses[v].Uniform() && !s.computed(v) {
		s.guesses[v] = unknown // it is chosen by a branch on data
	}
	return s.guesses[v]
}

// computed reports whether the first value of v already differs between lanes.
func (s *slopes) computed(v *ir.Var) bool { return s.shapes.Of(s.sources[v][0]).Varying }

// either guesses the shape of a value that is one of two. A uniform one is taken to be the edge case,
// and so is the second of two that mirror each other.
func either(a, b analysis.Shape) analysis.Shape {
	switch {
	case a.Varying || b.Varying:
		return unknown
	case a.Uniform():
		return b
	case b.Uniform() || a == b:
		return a
	case a.Stride == -b.Stride:
		return analysis.Shape{Stride: max(a.Stride, b.Stride)}
	}
	return unknown
}
