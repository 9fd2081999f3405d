package pooling

import (
	"unsafe"

	"github.com/suri/suri/acc/device"
)

// An update is what every optimizer's kernel takes. Each method has a kernel of its own, since a
// GPU would give a shared one the registers of the greediest.
type update[W element] struct {
	weights rows[W]
	state   rows[float32] // the same rows
	sums    gradients
	step    Step

	unbias    correction
	rowUnbias []correction // by group; if not empty, it replaces unbias
	alarm     alarm
}

// A correction undoes the bias of Adam's moments: 1/(1 - βᵗ) for each.
type correction struct{ first, second float32 }

func (u update[W]) correction(index int) correction {
	if len(u.rowUnbias) == 0 {
		return u.unbias
	}
	return u.rowUnbias[index]
}

// rate returns a row's learning rate.
func (u update[W]) rate(row group) float32 {
	if row.rate != 0 {
		return row.rate
	}
	return u.step.LearningRate
}

// store writes a tile of a row's weights to x, which starts at the given column.
func (u update[W]) store(t *device.Thread, x []W, w *tile, row group, column int) {
	if !storeWeights(t, x, w, newDice(u.step, row.key, 0), column) {
		u.alarm.raise(row, u.step)
	}
}

func (u update[W]) layout(row group, method Method) Layout {
	var w W
	return newLayout(row.width, unsafe.Sizeof(w) == 2, method, false)
}

// prefetch has the CPU start loading the first words of a row that it will come to soon.
func (u update[W]) prefetch(t *device.Thread, index, words int) {
	if t.WarpSize() == 1 {
		u.state.prefetch(t, u.sums.slots[:u.sums.count[0]], index, 0, min(words, 4*maxTile))
	}
}

// eachTile calls move for each tile of each row, a thread to a tile, and stores the weights.
func (u update[W]) eachTile(t *device.Thread, method Method, move func(w *tile, row group, column, n int)) {
	var w tile
	for index, c := range t.Grid2(int(u.sums.count[0]), tileCount(t, u.sums.maxWidth)) {
		row := u.sums.group(index)
		column, n := tileAt(t, c, row.width)
		if row.slot < 0 || n <= 0 {
			continue
		}
		if c == 0 {
			u.prefetch(t, index, u.layout(row, method).Words)
		}
		x := u.weights.at(t, row.slot, column, n)
		load(t, &w, x)
		move(&w, row, column, n)
		u.store(t, x, &w, row, column)
	}
}

//suri:kernel registers=40
func applySGD[W element](t *device.Thread, u update[W]) {
	var g tile
	u.eachTile(t, SGD, func(w *tile, row group, column, n int) {
		u.sums.sum(t, &g, row, column, n)
		rate := u.rate(row)
		for k := range used(t, n) {
			w[k] -= float32(rate * g[k])
		}
	})
}

//suri:kernel
func applyAdam[W element](t *device.Thread, u update[W]) {
	var g, m, v tile
	u.eachTile(t, Adam, func(w *tile, row group, column, n int) {
		layout := u.layout(row, Adam)
		first, second := u.state.at(t, row.slot, layout.First+column, n), u.state.at(t, row.slot, layout.Second+column, n)
		load(t, &m, first)
		load(t, &v, second)
		u.sums.sum(t, &g, row, column, n)
		rate, unbias := u.rate(row), u.correction(row.index)
		for k := range used(t, n) {
			v[k] = float32(u.step.Beta2*v[k]) + float32((1-u.step.Beta2)*g[k]*g[k])
			w[k], m[k] = adam(w[k], m[k], v[k], g[k], rate, unbias, u.step)
		}
		store(t, first, &m)
		if !storeWeights(t, second, &v, dice{}, column) { // as float32 it is not rounded
			u.alarm.raise(row, u.step)
		}
	})
}

// adam returns a weight and its first moment after a step, given the second moment after it.
func adam(w, m, v, g, rate float32, unbias correction, step Step) (weight, moment float32) {
	m = float32(step.Beta1*m) + float32((1-step.Beta1)*g)
	direction := m * unbias.first / (device.Sqrt(v*unbias.second) + step.Epsilon)
	return w - float32(rate*(direction+float32(step.WeightDecay*w))), m
}

// countSteps adds one to each row's number of updates, and sets the correction for that number.
//
//suri:kernel
func countSteps(t *device.Thread, unbias []correction, state rows[float32], sums gradients, half bool, step Step) {
	for index := range t.Grid(int(sums.count[0])) {
		if row := sums.group(index); row.slot >= 0 {
			steps := &state.at(t, row.slot, newLayout(row.width, half, step.Method, true).Steps, 1)[0]
			*steps++
			unbias[index] = correction{1 / (1 - device.Pow(step.Beta1, *steps)), 1 / (1 - device.Pow(step.Beta2, *steps))}
		}
	}
}
