package p

import "github.com/suri/suri/acc/device"

const limit = 7

//suri:kernel
func walk(t *device.Thread, x []int, n int) {
	var seen [limit]int
	for row, col := range t.Grid2(n, limit) {
	search:
		for i := 0; i < len(x); i++ {
			switch v, k := two(x[i] >> col); {
			case v < 0:
				continue search
			case v == k:
				seen[col]++
				fallthrough
			default:
				break search
			}
		}
		s := seen[1:]
		copy(s, x[row:])
		n, x[row] = n-1, s[n%limit]/n
	}
}

func identity[T any](x T) T { return x }

func two[T any](x T) (T, int) { return x, 2 }

func first[T any](x T, _ int) T { return x }
