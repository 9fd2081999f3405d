package pooling

import (
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/scratch"
	"github.com/suri/suri/stream"
)

// A Method is an optimizer's rule for moving a row's weights w, given their gradient g.
type Method int32

const (
	// SGD subtracts lr·g.
	SGD Method = iota
	// RowwiseAdagrad adds mean(g²) to one accumulator s, and subtracts lr·g/(√s + ε).
	RowwiseAdagrad
	// Adam keeps two moments for each weight. Its weight decay is decoupled.
	Adam
	// PartialRowwiseAdam is Adam with one second moment for the row, fed by mean(g²).
	PartialRowwiseAdam
)

// A Decay is the way in which [RowwiseAdagrad] applies its weight decay λ.
type Decay int32

const (
	// NoDecay ignores λ.
	NoDecay Decay = iota
	// L2Decay adds λ·w to the gradient.
	L2Decay
	// DecoupledDecay multiplies the weights by 1 - lr·λ.
	DecoupledDecay
)

// A Step is the settings of one update. No field has a default.
type Step struct {
	Number int64  // from 1
	Seed   uint64 // of stochastic rounding

	Method       Method
	Decay        Decay
	LearningRate float32
	Epsilon      float32
	Beta1, Beta2 float32
	WeightDecay  float32
	MaxGradient  float32 // if not zero, each element of the output's gradient is clamped to ± this
	MaxNorm      float32 // if not zero, RowwiseAdagrad scales a longer row down to this length

	RowSteps bool // Adam's bias correction counts each row's own updates, not Number
	Nearest  bool // round half-precision weights to nearest, not stochastically
}

// An Updater holds the scratch memory of updates. Its zero value is ready, for one stream at a time.
type Updater struct {
	sources  acc.Buffer[int64]
	partials acc.Buffer[float32]
}

// Free releases the scratch memory once the work queued on it is done.
func (u *Updater) Free() {
	u.sources.Free()
	u.partials.Free()
	*u = Updater{}
}

// Update sums grad, the gradient of the output of b, for each group, and updates that group's row
// once. If b has no features, the output is that of [Gather].
func (u *Updater) Update(s stream.Stream, r Rows, b Bags, g Groups, grad acc.Buffer[float32], step Step) {
	words := NewLayout(b.MaxWidth, r.Half, step.Method, step.RowSteps).Words
	if !r.check(s, words) {
		return
	}
	n := g.Order.Len()
	chunks := (n + chunk - 1) / chunk
	sums := gradientsBuffers{
		count: g.Count, offsets: g.Offsets, order: g.Order, inverse: g.Inverse,
		slots: g.Slots, keys: g.Keys, keyStep: g.KeyStep, firstKey: g.FirstKey, tables: g.Tables,
		grad: grad, factors: b.Factors, maxWidth: b.MaxWidth, limit: step.MaxGradient,
		partials: scratch.Grow(s, &u.partials, chunks*align(b.MaxWidth)),
	}
	if b.Features.Len() > 0 {
		in, team := b.bind(), acc.Tune(acc.Of(s), 1, sourceTeam)
		sums.sources = scratch.Grow(s, &u.sources, n)
		launchFindSources(s, acc.Over(in.count*team).Cost(in.meanLength()), sums.sources, in)
	}
	launchSumChunks(s, tileGrid(s, chunks, b.MaxWidth, chunk), sums)
	if r.Half {
		launchUpdate[device.Float16](s, r, sums, step, words)
	} else {
		launchUpdate[float32](s, r, sums, step, words)
	}
}

// groupsPerWarp keeps a launch small when most of a batch's ids are repeats.
const groupsPerWarp = 4

func launchUpdate[W element](s stream.Stream, r Rows, sums gradientsBuffers, step Step, words int) {
	n := (sums.order.Len() + groupsPerWarp - 1) / groupsPerWarp
	if step.Method == SGD {
		launchDescend(s, tileGrid(s, n, sums.maxWidth, 2*groupsPerWarp), view[W](r), sums, step)
		return
	}
	unbias := func(beta float32) float32 { return float32(1 / (1 - math.Pow(float64(beta), float64(step.Number)))) }
	grid := acc.Warps(n).Cost(4 * groupsPerWarp * words)
	launchAdapt(s, grid, view[W](r), view[float32](r), sums, step, correction{unbias(step.Beta1), unbias(step.Beta2)})
}
