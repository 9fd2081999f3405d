package main

import (
	"cmp"
	"slices"
)

// A class is one size of the benchmark, with the norm that it must end on.
type class struct {
	side, iterations int
	smoother         operator
	norm             float64
}

var (
	laplacian = operator{-8.0 / 3, 0, 1.0 / 6, 1.0 / 12}
	smootherA = operator{-3.0 / 8, 1.0 / 32, -1.0 / 64, 0}
	smootherB = operator{-3.0 / 17, 1.0 / 33, -1.0 / 61, 0}

	classes = map[string]class{
		"S": {32, 4, smootherA, 0.5307707005734e-04},
		"W": {128, 4, smootherA, 0.6467329375339e-05},
		"A": {256, 4, smootherA, 0.2433365309069e-05},
		"B": {256, 20, smootherB, 0.1800564401355e-05},
		"C": {512, 20, smootherB, 0.5706732285740e-06},
	}
)

// A charge is a point at which the right-hand side is not zero.
type charge struct {
	k, j, i int
	draw    int64
	value   float64
}

// charges draws a number for each point in turn, from the benchmark's generator. The points with
// the ten least get -1, and those with the ten greatest 1.
func charges(side int) []charge {
	const seed, multiplier, modulus, each = 314159265, 1220703125, 1 << 46, 10
	var least, greatest []charge
	keep := func(best []charge, q charge) []charge {
		if len(best) == each && q.draw > best[each-1].draw {
			return best
		}
		best = append(best, q)
		slices.SortFunc(best, func(a, b charge) int { return cmp.Compare(a.draw, b.draw) })
		return best[:min(len(best), each)]
	}
	x := uint64(seed)
	for k := range side {
		for j := range side {
			for i := range side {
				x = x * multiplier % modulus
				least, greatest = keep(least, charge{k, j, i, int64(x), -1}), keep(greatest, charge{k, j, i, -int64(x), 1})
			}
		}
	}
	return append(least, greatest...)
}
