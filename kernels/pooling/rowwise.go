package pooling

import "github.com/suri/suri/acc/device"

// A row-wise method needs a row's whole gradient before it can move any weight. A warp therefore
// takes a row, in two passes. If each lane has only one tile, the second finds it still at hand.

// eachRow has a warp call visit for each row.
func (u update[W]) eachRow(t *device.Thread, method Method, visit func(row group, layout Layout)) {
	for index := range t.Warps(int(u.sums.count[0])) {
		if row := u.sums.group(index); row.slot >= 0 {
			layout := u.layout(row, method)
			u.prefetch(t, index, layout.Words)
			visit(row, layout)
		}
	}
}

// measure is the first pass. It sets the row's moment to keep times itself plus gain times the mean
// square of g + decay·w, and returns that to the whole warp.
func (u update[W]) measure(t *device.Thread, w, g *tile, row group, layout Layout, keep, gain, decay float32) float32 {
	var moment, squares float32
	word := &u.state.at(t, row.slot, layout.RowMoment, 1)[0]
	if t.FirstInWarp() {
		moment = *word
	}
	for c := range t.Lanes(tileCount(t, row.width)) {
		column, n := tileAt(t, c, row.width)
		load(t, w, u.weights.at(t, row.slot, column, n))
		u.sums.sum(t, g, row, column, n)
		squares += sumOf(t, n, func(k int) float32 {
			h := g[k] + float32(decay*w[k])
			return h * h
		})
	}
	mean := device.WarpSum(t, squares) / float32(row.width)
	if t.FirstInWarp() {
		moment = float32(keep*moment) + float32(gain*mean)
		*word = moment
		if magnitude(moment) >= infinity {
			u.alarm.raise(row, u.step)
		}
	}
	return device.Shuffle(t, moment, 0)
}

// move is the second pass. It calls change for each tile, and stores the weights.
func (u update[W]) move(t *device.Thread, w, g *tile, row group, change func(column, n int)) {
	tiles := tileCount(t, row.width)
	for c := range t.Lanes(tiles) {
		column, n := tileAt(t, c, row.width)
		x := u.weights.at(t, row.slot, column, n)
		if tiles > t.WarpSize() {
			load(t, w, x)
			u.sums.sum(t, g, row, column, n)
		}
		change(column, n)
		u.store(t, x, w, row, column)
	}
}

//suri:kernel
func applyAdagrad[W element](t *device.Thread, u update[W]) {
	var w, g tile
	var coupled, decoupled float32
	switch u.step.Decay {
	case L2Decay:
		coupled = u.step.WeightDecay
	case DecoupledDecay:
		decoupled = u.step.WeightDecay
	}
	u.eachRow(t, RowwiseAdagrad, func(row group, layout Layout) {
		rate := u.rate(row) / (device.Sqrt(u.measure(t, &w, &g, row, layout, 1, 1, coupled)) + u.step.Epsilon)
		keep := 1 - float32(rate*coupled) - float32(u.rate(row)*decoupled)
		var squares float32
		u.move(t, &w, &g, row, func(_, n int) {
			for k := range used(t, n) {
				w[k] = float32(keep*w[k]) - float32(rate*g[k])
			}
			if u.step.MaxNorm > 0 {
				squares += sumOf(t, n, func(k int) float32 { return w[k] * w[k] })
			}
		})
		if u.step.MaxNorm > 0 {
			u.limitNorm(t, &w, row, device.Sqrt(device.WarpSum(t, squares)))
		}
	})
}

// limitNorm scales a row of the given norm down to MaxNorm, if it is longer. It overwrites w.
func (u update[W]) limitNorm(t *device.Thread, w *tile, row group, norm float32) {
	if norm <= u.step.MaxNorm {
		return
	}
	for c := range t.Lanes(tileCount(t, row.width)) {
		column, n := tileAt(t, c, row.width)
		x := u.weights.at(t, row.slot, column, n)
		load(t, w, x)
		for k := range used(t, n) {
			w[k] *= u.step.MaxNorm / norm
		}
		storeWeights(t, x, w, newDice(u.step, row.key, 1), column)
	}
}

//suri:kernel
func applyPartialAdam[W element](t *device.Thread, u update[W]) {
	var w, g, m tile
	u.eachRow(t, PartialRowwiseAdam, func(row group, layout Layout) {
		v, unbias := u.measure(t, &w, &g, row, layout, u.step.Beta2, 1-u.step.Beta2, 0), u.correction(row.index)
		u.move(t, &w, &g, row, func(column, n int) {
			first := u.state.at(t, row.slot, layout.First+column, n)
			load(t, &m, first)
			rate := u.rate(row)
			for k := range used(t, n) {
				w[k], m[k] = adam(w[k], m[k], v, g[k], rate, unbias, u.step)
			}
			store(t, first, &m)
		})
	})
}
