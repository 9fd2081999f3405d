package train

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// penalty weighs the L2 norm of a row, each time that the row is used.
const penalty = 0.1

// A batch is a selection of examples.
type batch struct {
	Examples []example
	Picks    []int32
}

// The tables, in the order in which their rows stand side by side for an example.
// A bias has a table of its own so that it has its own Adagrad accumulator: its
// gradient is far larger than a vector's, and would stall the vector's learning.
const (
	userVectors = iota
	itemVectors
	userBiases
	itemBiases
	tableCount
)

// factors are one example's rows, or their gradients.
type factors struct{ user, item, biases []float32 }

func factorsWidth(dim int) int { return 2*dim + 2 }

func factorsOf(rows []float32, i, dim int) factors {
	row := rows[i*factorsWidth(dim):][:factorsWidth(dim)]
	return factors{user: row[:dim], item: row[dim : 2*dim], biases: row[2*dim:]}
}

// gatherIDs lists the batch's ids for each table in turn.
//
//suri:kernel
func gatherIDs(t *device.Thread, ids []int64, b batch) {
	n := len(b.Picks)
	for i := range t.Grid(n) {
		e := b.Examples[b.Picks[i]]
		ids[userVectors*n+i], ids[userBiases*n+i] = int64(e.user), int64(e.user)
		ids[itemVectors*n+i], ids[itemBiases*n+i] = int64(e.item), int64(e.item)
	}
}

// predict sets residuals[i] to the prediction for example i less its target, a
// warp to an example.
//
//suri:kernel
func predict(t *device.Thread, residuals, rows []float32, b batch, dim int) {
	for i := range t.Warps(len(b.Picks)) {
		f := factorsOf(rows, i, dim)
		var dot float32
		for d := range t.Lanes(dim) {
			dot += f.user[d] * f.item[d]
		}
		dot = device.WarpSum(t, dot)
		if t.FirstInWarp() {
			residuals[i] = f.biases[0] + f.biases[1] + dot - b.Examples[b.Picks[i]].target
		}
	}
}

// differentiate sets gradients, laid out like rows, to the derivative of each
// example's half squared error and penalty.
//
//suri:kernel
func differentiate(t *device.Thread, gradients, rows, residuals []float32, dim int) {
	for i := range t.Warps(len(residuals)) {
		f, g, residual := factorsOf(rows, i, dim), factorsOf(gradients, i, dim), residuals[i]
		for d := range t.Lanes(dim) {
			g.user[d] = residual*f.item[d] + penalty*f.user[d]
			g.item[d] = residual*f.user[d] + penalty*f.item[d]
		}
		for k := range t.Lanes(len(f.biases)) {
			g.biases[k] = residual + penalty*f.biases[k]
		}
	}
}

// sumSquares sets sums[k] to the sum of the squares of the kth run of values.
//
//suri:kernel
func sumSquares(t *device.Thread, sums []float64, values []float32, run int) {
	for k := range t.Blocks(len(sums)) {
		part := values[k*run : min((k+1)*run, len(values))]
		var sum float64
		for i := range t.Threads(len(part)) {
			sum += float64(part[i]) * float64(part[i])
		}
		sum = device.BlockSum(t, sum)
		if t.FirstInBlock() {
			sums[k] = sum
		}
	}
}
