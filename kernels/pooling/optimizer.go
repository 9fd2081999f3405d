package pooling

import (
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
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

	RowSteps       bool // Adam's bias correction counts each row's own updates, not Number
	RoundToNearest bool // round [Float16] weights to nearest, not stochastically
}

// An Updater holds the scratch memory of updates. Its zero value is ready, for one stream at a time.
type Updater struct {
	sources           acc.Buffer[int64]
	partials, clamped acc.Buffer[float32]
	unbias            acc.Buffer[correction]
	marks             acc.Buffer[int64]
}

// Free releases the scratch memory once the work queued on it is done.
func (u *Updater) Free() {
	scratch.Free(&u.sources, &u.marks)
	scratch.Free(&u.partials, &u.clamped)
	scratch.Free(&u.unbias)
}

// Update sums grad, the gradient of the output of b, for each group, and updates that group's row
// once. If b has no features, the output is that of [Gather].
func (u *Updater) Update(s stream.Stream, r Rows, b Bags, g Groups, grad acc.Buffer[float32], step Step) {
	if !r.check(s, step.Layout(b.MaxWidth, r.Precision).Words) {
		return
	}
	if step.Number < 1 || g.KeyStep < 1 {
		fail(s, "the step's Number is %d and the groups' KeyStep %d, but each must be at least 1", step.Number, g.KeyStep)
		return
	}
	n := g.Order.Len()
	chunks := (n + chunk - 1) / chunk
	sums := gradientsBuffers{
		count: g.Count, offsets: g.Offsets, order: g.Order, inverse: g.Inverse,
		slots: g.Slots, keys: g.Keys, keyStep: g.KeyStep, firstKey: g.FirstKey, tables: g.Tables, owners: g.Owners,
		grad: grad, factors: b.Weights, maxWidth: b.MaxWidth,
		partials: scratch.Grow(s, &u.partials, chunks*align(b.MaxWidth)),
	}
	if step.MaxGradient > 0 {
		sums.grad = scratch.Grow(s, &u.clamped, grad.Len())
		launchClamp(s, acc.Over(grad.Len()), sums.grad, grad, step.MaxGradient)
	}
	if b.Features.Len() > 0 {
		in, team := b.bind(), acc.Tune(acc.Of(s), 1, sourceTeam)
		sums.sources = scratch.Grow(s, &u.sources, n)
		launchFindSources(s, acc.Over(in.count*team).Cost(in.meanLength()), sums.sources, in)
	}
	launchSumChunks(s, tileGrid(s, chunks, b.MaxWidth, chunk), sums)
	var rowUnbias acc.Buffer[correction]
	if step.RowSteps && (step.Method == Adam || step.Method == PartialRowwiseAdam) {
		rowUnbias = scratch.Grow(s, &u.unbias, n)
		launchCountSteps(s, acc.Over(n), rowUnbias, view[float32](r), sums, r.half(), step)
	}
	if alarm := u.arm(s, g); r.half() {
		apply[device.Float16](s, r, sums, step, rowUnbias, alarm)
	} else {
		apply[float32](s, r, sums, step, rowUnbias, alarm)
	}
}

func apply[W element](s stream.Stream, r Rows, sums gradientsBuffers, step Step, rowUnbias acc.Buffer[correction], alarm alarmBuffers) {
	unbias := func(beta float32) float32 { return float32(1 / (1 - math.Pow(float64(beta), float64(step.Number)))) }
	u := updateBuffers[W]{
		weights: view[W](r), state: view[float32](r), sums: sums, step: step,
		unbias: correction{unbias(step.Beta1), unbias(step.Beta2)}, rowUnbias: rowUnbias, alarm: alarm,
	}
	// Only the device knows how many groups there are. In a large batch a thread takes several, so
	// that few are launched for nothing.
	rounds := min(sums.order.Len()>>15+1, 16)
	n := (sums.order.Len() + rounds - 1) / rounds
	tiles, warps := tileGrid(s, n, sums.maxWidth, 4*rounds), acc.Warps(n).Cost(4*rounds*sums.maxWidth)
	switch step.Method {
	case SGD:
		launchApplySGD(s, tiles, u)
	case Adam:
		launchApplyAdam(s, tiles, u)
	case RowwiseAdagrad:
		launchApplyAdagrad(s, warps, u)
	case PartialRowwiseAdam:
		launchApplyPartialAdam(s, warps, u)
	default:
		fail(s, "there is no method %d", step.Method)
	}
}
