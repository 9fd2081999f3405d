package segmented

import (
	"math"
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
)

// A number is a type for which kernels are compiled. Signed integers travel as unsigned ones.
type number interface {
	uint32 | uint64 | float32 | float64
}

func isFloat[T kernels.Number]() bool {
	one := T(1)
	return one/2 != 0
}

// An operator is a kernels.Op. Every minimum and maximum is found as a minimum of x*Scale + Shift, which
// negates a float or inverts some bits of an integer, and is its own inverse.
type operator[T number] struct {
	Least                  bool // or else it adds
	Scale, Shift, Identity T
}

// operatorFor returns op for items of type K that travel as T.
func operatorFor[T number, K kernels.Number](op kernels.Op) operator[T] {
	if op == kernels.Sum {
		return operator[T]{}
	}
	o := operator[T]{Least: true, Scale: 1}
	if op == kernels.Max {
		o.Scale = -o.Scale
	}
	if isFloat[T]() {
		o.Shift, o.Identity = T(math.Copysign(0, -1)), T(math.Inf(1))
	} else {
		ones := uint64(math.MaxUint64) >> (64 - 8*call.SizeOf[T]())
		o.Shift, o.Identity = T(order.Of[K](op == kernels.Max).Flip&ones), T(ones)
	}
	return o
}

// specialise calls f with an operator whose kind is a constant, so that no loop tests it.
func (o operator[T]) specialise(f func(o operator[T])) {
	if o.Least {
		f(operator[T]{true, o.Scale, o.Shift, o.Identity})
	} else {
		f(operator[T]{})
	}
}

func (o operator[T]) turn(x T) T {
	if o.Least {
		return x*o.Scale + o.Shift
	}
	return x
}

// none returns the reduction of no items.
func (o operator[T]) none() T { return o.turn(o.Identity) }

func (o operator[T]) combine(a, b T) T {
	if o.Least {
		return o.turn(min(o.turn(a), o.turn(b)))
	}
	return a + b
}

// batchRounds is the rounds for which a GPU's warp loads at once.
const batchRounds = 8

// fold returns the reduction of xs to a warp.
func (o operator[T]) fold(t *device.Thread, xs []T) T {
	total, batch := o.Identity, batchRounds*t.WarpSize()
	take := func(x T) {
		if o.Least {
			total = min(total, o.turn(x))
		} else {
			total += x
		}
	}
	batches := t.Tune(0, len(xs)/batch)
	for k := range batches {
		window := xs[k*batch:][:batch]
		for round := range batchRounds {
			take(window[round*t.WarpSize()+t.Lane()])
		}
	}
	rest := xs[batches*batch:]
	for i := range t.Lanes(len(rest)) {
		take(rest[i])
	}
	if o.Least {
		return o.turn(device.WarpMin(t, total))
	}
	return device.WarpSum(t, total)
}

// laneItems is the most items that one lane reduces by itself.
const laneItems = 32

// foldEach returns to each lane the reduction of its own xs[from:to]. The whole warp takes the long ones, in turn.
func (o operator[T]) foldEach(t *device.Thread, xs []T, from, to int32) T {
	total := o.none()
	if to-from <= laneItems {
		for _, x := range xs[from:to] {
			total = o.combine(total, x)
		}
	}
	for long := device.Ballot(t, to-from > laneItems); long != 0; long &= long - 1 {
		lane := bits.TrailingZeros64(long)
		if result := o.fold(t, xs[device.Shuffle(t, from, lane):device.Shuffle(t, to, lane)]); t.Lane() == lane {
			total = result
		}
	}
	return total
}
