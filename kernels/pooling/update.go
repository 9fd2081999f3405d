package pooling

import (
	"unsafe"

	"github.com/suri/suri/acc/device"
)

// descend applies SGD, a thread to a tile.
//
//suri:kernel
func descend[W element](t *device.Thread, weights rows[W], sums gradients, step Step) {
	var g, w tile
	count := int(sums.count[0])
	for index, c := range t.Grid2(count, tileCount(t, sums.maxWidth)) {
		row := sums.group(index)
		column, n := tileAt(t, c, row.width)
		if row.slot < 0 || n <= 0 {
			continue
		}
		weights.prefetch(t, sums.slots[:count], index, column, n)
		x := weights.at(row.slot, column, n)
		load(t, &w, x)
		sums.sum(t, &g, row, column, n)
		for k := range used(t, n) {
			w[k] -= float32(step.LearningRate * g[k])
		}
		storeWeights(t, x, &w, newDice(step, row.key, 0), column)
	}
}

// A correction undoes the bias of Adam's moments: 1/(1 - βᵗ) for each.
type correction struct{ first, second float32 }

// adapt applies the optimizers that keep state, a warp to a row.
//
//suri:kernel
func adapt[W element](t *device.Thread, weights rows[W], state rows[float32], sums gradients, step Step, shared correction) {
	var g, w, m, v tile
	var element W
	count := int(sums.count[0])
	for index := range t.Warps(count) {
		row := sums.group(index)
		if row.slot < 0 {
			continue
		}
		layout := NewLayout(row.width, unsafe.Sizeof(element) == 2, step.Method, step.RowSteps)
		state.prefetch(t, sums.slots[:count], index, 0, min(layout.Words, 4*maxTile))
		tiles := tileCount(t, row.width)

		unbias := shared
		if layout.Steps >= 0 {
			steps := advance(t, state.at(row.slot, layout.Steps, 1), 1, 1)
			unbias = correction{1 / (1 - device.Pow(step.Beta1, steps)), 1 / (1 - device.Pow(step.Beta2, steps))}
		}

		// A row-wise method needs the whole gradient before it can move any weight. If each lane
		// has only one tile, that is still at hand in the second pass.
		var rowMoment float32
		if layout.RowMoment >= 0 {
			var squares float32
			for c := range t.Lanes(tiles) {
				column, n := tileAt(t, c, row.width)
				load(t, &w, weights.at(row.slot, column, n))
				sums.sum(t, &g, row, column, n)
				squares += squaredGradient(t, &g, &w, &v, n, step)
			}
			keep, mean := float32(1), device.WarpSum(t, squares)/float32(row.width)
			if step.Method == PartialRowwiseAdam {
				keep, mean = step.Beta2, (1-step.Beta2)*mean
			}
			rowMoment = advance(t, state.at(row.slot, layout.RowMoment, 1), keep, mean)
		}
		atHand := layout.RowMoment >= 0 && tiles <= t.WarpSize()

		var squares float32
		for c := range t.Lanes(tiles) {
			column, n := tileAt(t, c, row.width)
			x := weights.at(row.slot, column, n)
			if layout.First >= 0 {
				load(t, &m, state.at(row.slot, layout.First+column, n))
			}
			if layout.Second >= 0 {
				load(t, &v, state.at(row.slot, layout.Second+column, n))
			}
			if !atHand {
				load(t, &w, x)
				sums.sum(t, &g, row, column, n)
			}
			switch step.Method {
			case RowwiseAdagrad:
				adagrad(t, &w, &g, n, rowMoment, step)
				if step.MaxNorm > 0 {
					squares += dot(t, &w, &w, n)
				}
			case Adam:
				for k := range used(t, n) {
					v[k] = float32(step.Beta2*v[k]) + float32((1-step.Beta2)*g[k]*g[k])
				}
				store(t, state.at(row.slot, layout.Second+column, n), &v)
			default:
				for k := range used(t, n) {
					v[k] = rowMoment
				}
			}
			if layout.First >= 0 {
				adam(t, &w, &m, &v, &g, n, unbias, step)
				store(t, state.at(row.slot, layout.First+column, n), &m)
			}
			storeWeights(t, x, &w, newDice(step, row.key, 0), column)
		}
		if step.Method == RowwiseAdagrad && step.MaxNorm > 0 {
			limitNorm(t, weights, &w, row, device.Sqrt(device.WarpSum(t, squares)), step)
		}
	}
}

// advance sets word[0] to keep*word[0] + add, and returns that to the whole warp.
func advance(t *device.Thread, word []float32, keep, add float32) float32 {
	var value float32
	if t.FirstInWarp() {
		value = float32(keep*word[0]) + add
		word[0] = value
	}
	return device.Shuffle(t, value, 0)
}

// squaredGradient returns the sum of the squares that feed a row's moment. It overwrites spare.
func squaredGradient(t *device.Thread, g, w, spare *tile, n int, step Step) float32 {
	if step.Method != RowwiseAdagrad || step.Decay != L2Decay {
		return dot(t, g, g, n)
	}
	for k := range used(t, n) {
		spare[k] = g[k] + float32(step.WeightDecay*w[k])
	}
	return dot(t, spare, spare, n)
}

func adagrad(t *device.Thread, w, g *tile, n int, accumulator float32, step Step) {
	rate, keep := step.LearningRate/(device.Sqrt(accumulator)+step.Epsilon), float32(1)
	switch step.Decay {
	case L2Decay:
		keep -= float32(rate * step.WeightDecay)
	case DecoupledDecay:
		keep -= float32(step.LearningRate * step.WeightDecay)
	}
	for k := range used(t, n) {
		w[k] = float32(keep*w[k]) - float32(rate*g[k])
	}
}

// adam moves the first moments m and the weights w, given second moments v that are up to date.
func adam(t *device.Thread, w, m, v, g *tile, n int, unbias correction, step Step) {
	for k := range used(t, n) {
		m[k] = float32(step.Beta1*m[k]) + float32((1-step.Beta1)*g[k])
		direction := m[k] * unbias.first / (device.Sqrt(v[k]*unbias.second) + step.Epsilon)
		w[k] -= float32(step.LearningRate * (direction + float32(step.WeightDecay*w[k])))
	}
}

// limitNorm scales a row of the given norm down to step.MaxNorm, if it is longer. It overwrites w.
func limitNorm[W element](t *device.Thread, weights rows[W], w *tile, row group, norm float32, step Step) {
	if norm <= step.MaxNorm {
		return
	}
	for c := range t.Lanes(tileCount(t, row.width)) {
		column, n := tileAt(t, c, row.width)
		x := weights.at(row.slot, column, n)
		load(t, w, x)
		for k := range used(t, n) {
			w[k] *= step.MaxNorm / norm
		}
		storeWeights(t, x, w, newDice(step, row.key, 1), column)
	}
}
