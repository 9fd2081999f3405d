package lanes_test

import "github.com/suri/suri/acc/device"

// edges reads and writes runs of each size of element, which are shorter than the loop.
//
//suri:kernel
func edges(t *device.Thread, wide []float64, narrow []float32, bytes []uint8, at []int32, n int) {
	for i := range t.Grid(n) {
		if j := i - 5; j >= 0 && j < len(wide) {
			k := steps(narrow[j] + narrow[at[j]] + float32(bytes[at[j]]))
			wide[j], narrow[j], bytes[j] = wide[j]+wide[at[j]], float32(k), bytes[j]+uint8(k)
		}
	}
}
