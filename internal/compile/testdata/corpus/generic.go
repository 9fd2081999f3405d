package p

import "github.com/suri/suri/acc/device"

type rows[T any] struct {
	data  []T
	width int
	spare int
}

func (r rows[T]) row(i int) []T { return r.data[i*r.width:][:r.width] }

func fold[T any](x []T, f func(T, T) T, more ...T) (total T) {
	for _, v := range x {
		total = f(total, v)
	}
	return
}

//suri:kernel fastmath
func sums[T ~int16 | ~float64](t *device.Thread, r rows[T], out []T, spare T, unused int) {
	for i := range t.Warps(len(out)) {
		var sum T
		for k := range t.Lanes(r.width) {
			sum += r.row(i)[k]
		}
		out[i] = device.WarpSum(t, sum) + fold(r.row(i), func(a, b T) T { return max(a, b) }, sum)
	}
}

func identity[T any](x T) T { return x }

func two[T any](x T) (T, int) { return x, 2 }

func first[T any](x T, _ int) T { return x }
