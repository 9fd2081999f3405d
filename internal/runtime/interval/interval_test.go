package interval_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/internal/runtime/interval"
)

// outcomes gives all that each operation may make of x and y.
var outcomes = map[interval.Op]func(x, y int64) []int64{
	interval.Add: func(x, y int64) []int64 { return []int64{x + y} },
	interval.Sub: func(x, y int64) []int64 { return []int64{x - y} },
	interval.Mul: func(x, y int64) []int64 { return []int64{x * y} },
	interval.Div: func(x, y int64) []int64 {
		if y == 0 {
			return []int64{0}
		}
		return []int64{x / y}
	},
	interval.Rem: func(x, y int64) []int64 {
		if y == 0 {
			return []int64{x}
		}
		return []int64{x % y}
	},
	interval.Shr:    func(x, y int64) []int64 { return []int64{x >> uint64(y)} },
	interval.And:    func(x, y int64) []int64 { return []int64{x & y} },
	interval.Or:     func(x, y int64) []int64 { return []int64{x | y, x ^ y} },
	interval.Min:    func(x, y int64) []int64 { return []int64{min(x, y)} },
	interval.Max:    func(x, y int64) []int64 { return []int64{max(x, y)} },
	interval.Hull:   func(x, y int64) []int64 { return []int64{x, y} },
	interval.Meet:   func(x, y int64) []int64 { return when(x == y, x) },
	interval.Span:   func(x, y int64) []int64 { return when(x <= y, x, y) },
	interval.Except: func(x, y int64) []int64 { return when(x != y, x) },
	interval.Given:  func(x, y int64) []int64 { return append(when(y < 0, math.MinInt64, math.MaxInt64), x) },
}

func when(ok bool, values ...int64) []int64 {
	if ok {
		return values
	}
	return nil
}

func TestApplyHoldsEveryOutcome(t *testing.T) {
	ends := []int64{math.MinInt64, math.MinInt64 + 1, -1 << 32, -3, -1, 0, 1, 2, 5, 64, 1 << 31, 1 << 62, math.MaxInt64}
	var lists [][]int64 // of values, from an interval's first to its last
	for last := range ends {
		for first := range last + 1 {
			lists = append(lists, ends[first:last+1])
		}
	}
	for op, outcome := range outcomes {
		for _, xs := range lists {
			for _, ys := range lists {
				a, b := interval.Interval{Lo: xs[0], Hi: xs[len(xs)-1]}, interval.Interval{Lo: ys[0], Hi: ys[len(ys)-1]}
				got := interval.Apply(op, a, b)
				for i := range len(xs) * len(ys) {
					for _, v := range outcome(xs[i/len(ys)], ys[i%len(ys)]) {
						if !interval.Point(v).Within(got) {
							t.Fatalf("%v of %v and %v is %v, which lacks %d", interval.Program{{Op: op}}, a, b, got, v)
						}
					}
				}
			}
		}
	}
}

func TestApplyIsTight(t *testing.T) {
	of := func(lo, hi int64) interval.Interval { return interval.Interval{Lo: lo, Hi: hi} }
	for _, c := range []struct {
		op         interval.Op
		a, b, want interval.Interval
	}{
		{interval.Sub, of(0, 9), of(1, 2), of(-2, 8)},
		{interval.Mul, of(-2, 3), of(-5, 4), of(-15, 12)},
		{interval.Rem, of(0, 99), of(1, 8), of(0, 7)},
		{interval.And, interval.All, of(15, 15), of(0, 15)},
		{interval.Except, of(0, 9), of(0, 0), of(1, 9)},
		{interval.Wrap, of(0, 255), of(0, 255), of(0, 255)},
		{interval.Wrap, of(3, 4), of(0, 255), of(3, 4)},
		{interval.Wrap, of(3, 256), of(0, 255), of(0, 255)},
		{interval.Add, interval.None, of(1, 2), interval.None},
		{interval.Hull, interval.None, of(1, 2), of(1, 2)},
		{interval.Given, interval.None, of(-1, 2), interval.All}, // nothing follows from a proviso that fails
	} {
		assert.Equal(t, c.want, interval.Apply(c.op, c.a, c.b), "%+v", c)
	}
}
