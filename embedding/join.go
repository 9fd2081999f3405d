package embedding

import (
	"cmp"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// A contribution sets out to a shard's part of a result, or adds that part to it.
type contribution func(sh *shard, s stream.Stream, out acc.Buffer[float32], add bool)

// join sets out to the sum of the shards' contributions. Remote shards all start at once.
func (t *Tables) join(s stream.Stream, out acc.Buffer[float32], contribute contribution) {
	for _, sh := range t.shards {
		if sh.remote {
			contribute(sh, sh.stream, scratch.Grow(sh.stream, &sh.result, out.Len()), false)
		}
	}
	for i, sh := range t.shards {
		if !sh.remote {
			contribute(sh, s, out, i > 0)
			continue
		}
		result := scratch.Grow(sh.stream, &sh.result, out.Len())
		if i == 0 {
			transfer(s, out, sh.stream, result)
			continue
		}
		partial := scratch.Grow(s, &t.partial, out.Len())
		transfer(s, partial, sh.stream, result)
		input.Add(s, out, partial)
	}
}

// WeightGradients sets dst to the gradient of the batch's Weights, given that of its output. It
// needs [Sum] pooling, and comes between Forward and Backward.
func (t *Tables) WeightGradients(s stream.Stream, dst, grad acc.Buffer[float32]) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	f := &t.flights[t.oldest]
	switch err := cmp.Or(t.checkGradient("WeightGradients", grad), usable(t.a, "dst", dst)); {
	case err != nil:
		return err
	case t.cfg.Pooling == None || t.cfg.hasMean() || !f.weighted && f.ids > 0:
		return invalid("WeightGradients needs Sum pooling in every feature, and a batch with weights")
	case dst.Len() != f.ids:
		return invalid("dst has %d elements, but the batch has %d weights", dst.Len(), f.ids)
	}
	if t.ranks != nil {
		t.ranks.weightGradients(s, dst, grad)
		return nil
	}
	t.stepped.order(s)
	sorted := dst
	if t.routed() {
		sorted = scratch.Grow(s, &t.sorted, f.ids)
	}
	t.join(s, sorted, func(sh *shard, own stream.Stream, out acc.Buffer[float32], add bool) {
		if !add {
			acc.Fill(own, out, 0) // a shard sets only its own positions
		}
		p := &sh.parts[t.oldest]
		pooling.WeightGradients(own, out, sh.gradient(s, grad), p.rows(t.format.precision), p.bags)
	})
	if t.routed() {
		kernels.Gather(s, dst, sorted, f.routed.Places, 1)
	}
	t.stepped = markOf(s)
	return nil
}
