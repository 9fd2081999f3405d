package launch

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// count adds one to total[0]: the least that a launch can be checked by.
//
//suri:kernel
func count(t *device.Thread, total []int64) {
	if t.FirstInGrid() {
		total[0]++
	}
}

// churnRounds makes an item of churn take about a microsecond on one core.
const churnRounds = 1024

// scramble is arithmetic that a compiler cannot shorten.
func scramble(x uint32) uint32 {
	for range churnRounds {
		x = (x ^ x>>15) * 0x2c1b3c6d
	}
	return x
}

// churn scrambles n numbers, and keeps the result of the last.
//
//suri:kernel
func churn(t *device.Thread, last []uint32, n int) {
	for i := range t.Grid(n) {
		// Only zero scrambles to zero, but the compiler must work that out each time.
		if x := scramble(uint32(i) | 1); x == 0 || i == n-1 {
			last[0] = x
		}
	}
}
