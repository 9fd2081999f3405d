package twin

import (
	"runtime"
	"sync"
)

// Random returns a number in [0, 1) that depends only on i and salt, so that inputs can be made in any order.
func Random(i, salt int) float64 {
	x := uint32(i) + uint32(salt)*0x9e3779b9
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return float64((x^x>>16)>>8) / (1 << 24)
}

// Uniform returns n random numbers from low to low+width.
func Uniform[T Number](n, salt int, low, width float64) []T {
	return Fill(n, func(i int) T { return T(low + width*Random(i, salt)) })
}

// Fill returns f(0) to f(n-1), computed on every core.
func Fill[T any](n int, f func(i int) T) []T {
	xs, parts := make([]T, n), runtime.GOMAXPROCS(0)
	var filled sync.WaitGroup
	for part := range parts {
		filled.Go(func() {
			for i, end := n*part/parts, n*(part+1)/parts; i < end; i++ {
				xs[i] = f(i)
			}
		})
	}
	filled.Wait()
	return xs
}

// Offsets returns where each of n rows starts, and then where the last one ends.
func Offsets(n int, length func(row int) int) []int32 {
	offsets := make([]int32, n+1)
	for row := range n {
		offsets[row+1] = offsets[row] + int32(length(row))
	}
	return offsets
}
