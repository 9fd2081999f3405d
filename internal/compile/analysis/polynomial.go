package analysis

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// An interval forgets that the two ends of x[i*n : (i+1)*n] move together. Multiplied out, their
// difference is plainly n.

// A polynomial is a sum of terms, modulo the width of its type.
type polynomial []term

// A term is a constant times some values.
type term struct {
	times   int64
	factors []value
}

const maxTerms, maxDepth = 12, 10

func (p polynomial) plus(times int64, factors []value) polynomial {
	same := func(t term) bool {
		return len(t.factors) == len(factors) && !slices.ContainsFunc(factors, func(f value) bool { return count(factors, f) != count(t.factors, f) })
	}
	if i := slices.IndexFunc(p, same); i >= 0 {
		times += p[i].times
		p = slices.Delete(p, i, i+1)
	}
	if times == 0 {
		return p
	}
	return append(p, term{times, factors})
}

func count(list []value, v value) (n int) {
	for _, other := range list {
		if other == v {
			n++
		}
	}
	return n
}

// multiplyOut returns v as a polynomial, and reports whether any of its terms cancelled.
func multiplyOut(v value, depth int) (p polynomial, cancelled bool) {
	if v.Op == ir.Const {
		return p.plus(v.Int64(), nil), false
	}
	whole := polynomial{{1, []value{v}}}
	if depth == 0 || v.Op != ir.Add && v.Op != ir.Sub && v.Op != ir.Mul {
		return whole, false
	}
	p, left := multiplyOut(v.Args[0], depth-1)
	q, right := multiplyOut(v.Args[1], depth-1)
	if v.Op == ir.Mul {
		var product polynomial
		for _, s := range p {
			for _, t := range q {
				product = product.plus(s.times*t.times, slices.Concat(s.factors, t.factors))
			}
		}
		p, q = product, nil
	}
	for _, t := range q {
		if v.Op == ir.Sub {
			t.times = -t.times
		}
		before := len(p)
		p = p.plus(t.times, t.factors)
		cancelled = cancelled || len(p) < before && len(t.factors) > 0
	}
	if len(p) > maxTerms {
		return whole, false
	}
	return p, cancelled || left || right
}

// simplified bounds the difference v by way of its polynomial, or returns nil if that is no simpler.
func (r *Ranges) simplified(v value) *Bound {
	p, cancelled := multiplyOut(v, maxDepth)
	if !cancelled {
		return nil
	}
	sum := r.point(0)
	for _, t := range p {
		product := r.point(t.times)
		for _, f := range t.factors {
			product = r.apply(interval.Mul, product, r.bound(f))
		}
		sum = r.apply(interval.Add, product, sum)
	}
	return r.apply(interval.Wrap, sum, r.fixed(RangeOf(v.Type)))
}
