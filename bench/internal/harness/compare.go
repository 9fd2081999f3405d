package harness

import (
	"fmt"
	"math"
)

// Equal returns an error that names the first difference between got and want.
func Equal[T comparable](got, want []T) error {
	return compare(got, want, func(g, w T) bool { return g == w })
}

// Near is like [Equal] but lets an element differ by tolerance times the larger
// of 1 and its magnitude. A NaN is near nothing.
func Near[T float32 | float64](got, want []T, tolerance float64) error {
	return compare(got, want, func(g, w T) bool {
		return math.Abs(float64(g)-float64(w)) <= tolerance*max(1, math.Abs(float64(w)))
	})
}

func compare[T any](got, want []T, same func(g, w T) bool) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if !same(got[i], want[i]) {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
	return nil
}
