package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func clamped(t *device.Thread, x []int32, at []uint8) {
	var table [256]int32
	for i := range t.Grid(len(x)) {
		x[i] = table[min(i, 255)]
		if j := i + 1; j < len(at) {
			table[at[j]]++
		}
	}
}

//suri:kernel
func offByOne(t *device.Thread, x []int32, n int) {
	if n >= 0 && n <= len(x) {
		x[n] = 1
	}
}

//suri:kernel
func wrapsRound(_ *device.Thread, x []int32, n int32) {
	if n >= 0 && int(n+1) < len(x) {
		x[n+1] = 1
	}
}

//suri:kernel
func stencil(t *device.Thread, out, x []float32, rows, cols int) {
	for row, col := range t.Grid2(rows, cols) {
		out[row*cols+col] = x[row*cols+(col+1)%cols]
	}
}

//suri:kernel
func followRow(t *device.Thread, out, x []float32, next []int, cols int) {
	for row, col := range t.Grid2(len(next), cols) {
		for j := next[row]; j >= 0; j = next[j] {
			out[row*cols+col] += x[j*cols+col]
		}
	}
}

//suri:kernel
func followCell(t *device.Thread, out, x []float32, next []int, rows, cols int) {
	for row, col := range t.Grid2(rows, cols) {
		for j := next[row*cols+col]; j >= 0; j = next[j] {
			out[row*cols+col] += x[j]
		}
	}
}

//suri:kernel
func numbered(t *device.Thread, out []int, rows, cols int) {
	for row, col := range t.Grid2(rows, cols) {
		out[row*cols+col] = t.Block()
	}
}

//suri:kernel
func loadedExtent(t *device.Thread, out, size []int) {
	for row, col := range t.Grid2(size[0], size[1]) {
		out[row+col]++
	}
}

//suri:kernel
func twoGrids(t *device.Thread, out []int, rows, cols int) {
	for row, col := range t.Grid2(rows, cols) {
		out[row*cols+col] = 1
	}
	for i := range t.Grid(rows * cols) {
		out[i]++
	}
}

//suri:kernel
func corners(_ *device.Thread, out, x []int32, at []int) {
	i, j, k := at[0], at[1], at[2]
	out[0] = x[i] + x[j] + x[k]
}

//suri:kernel
func chain(_ *device.Thread, at []int) {
	at[at[at[0]]] = 0
}

//suri:kernel
func apart(t *device.Thread, x []int32, at []int) {
	i, j := at[0], at[1]
	x[i] = 1
	t.Sync()
	x[j] = 1
}

//suri:kernel
func loadedProduct(_ *device.Thread, x []int) {
	x[0] = x[1] * x[2]
}

//suri:kernel
func neighbour(_ *device.Thread, out, x []int32, at []int) {
	i := at[0]
	out[0] = x[i] + x[i+1]
}
