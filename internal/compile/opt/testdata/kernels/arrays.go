package kernels

import "github.com/suri/suri/acc/device"

type tile [2][16]float32

//suri:kernel
func updatesTile(_ *device.Thread, tiles []tile, x float32) {
	own := tiles[0]
	for i := range own {
		for j := range own[i] {
			own[i][j] += x
		}
	}
	tiles[1] = own
}

//suri:kernel
func updatesOneCell(_ *device.Thread, tiles []tile, x float32) {
	own := tiles[0]
	own[1][3] += x
	tiles[1] = own
}

//suri:kernel
func pointsIntoTile(_ *device.Thread, tiles []tile, x float32, at uint8) {
	own := tiles[0]
	for i := range own {
		for j := range own[i] {
			own[i][j] += x
		}
	}
	cells := own[0][:at]
	cells[at/2] = 0
	tiles[1] = own
}

//suri:kernel
func threeTaps(_ *device.Thread, out, x []int32, at int) {
	for i := range 3 {
		out[at+i] = x[i]
	}
}

//suri:kernel
func fiveTaps(_ *device.Thread, out, x []int32, at int) {
	for i := range 5 {
		out[at+i] = x[i]
	}
}

//suri:kernel
func longArray(_ *device.Thread, out []int32, at uint8) {
	var own [256]int32
	for i := range own {
		own[i] = int32(i)
	}
	out[0] = own[at]
}

//suri:kernel
func unknownBetween(_ *device.Thread, out []int64, n uint8) {
	var own [40]int64
	for round := range 10 {
		for i := range int(n % 24) {
			for j := range 5 {
				own[i+j] += own[round] + 1
			}
		}
	}
	out[0] = own[n%32]
}

//suri:kernel
func unknownOutside(_ *device.Thread, out []int64, n uint8) {
	var own [40]int64
	for i := range int(n % 24) {
		for j := range 5 {
			own[i+j]++
		}
	}
	out[0] = own[n%32]
}

// Two of these are more than a thread has room for.
type large [1 << 16]int32

//suri:kernel
func largeInTurn(_ *device.Thread, x []int32, i, j uint16) {
	var first large
	first[i] = x[0]
	x[1] = first[j]
	var second large
	second[j] = x[2]
	x[3] = second[i]
}

//suri:kernel
func largeAlone(_ *device.Thread, x []int32, i, j uint16) {
	var only large
	only[i] = x[0]
	x[1] = only[j]
}

//suri:kernel
func movesFourAtOnce(t *device.Thread, out []float32, at int) {
	staged := device.Shared[float32](t, 64)
	device.Store(out, at, device.Load[[4]float32](staged, 4*at))
}

// largeTogether needs first and second at once. The other two arrays take it over a thread's limit.
//
//suri:kernel
func largeTogether(_ *device.Thread, x []int32, i, j uint16) {
	var first, second [1 << 14]int32
	first[i/4], second[j/4] = x[0], x[1]
	x[2] = first[j/4] + second[i/4]
	var later [7 << 14]int8
	later[i] = 1
	x[3] = int32(later[j])
	var last large
	last[i] = 1
	x[4] = last[j]
}
