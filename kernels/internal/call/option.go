package call

import (
	"fmt"

	"github.com/suri/suri/acc"
)

// Options are what the options of a call say.
type Options struct {
	Count             acc.Buffer[int32]
	KeyBits           int
	HasCount, HasBits bool
	Descending        bool
}

// Option underlies kernels.Option.
type Option = struct {
	_     [0]func() // not comparable, so that an option may come to hold a slice
	given Options
}

// NewOption returns an option that says what o does.
func NewOption(o Options) Option { return Option{given: o} }

// Merge returns the options as one, in which later ones win.
func Merge[O ~Option](opts []O) (all Options) {
	for _, option := range opts {
		o := Option(option).given
		if o.HasCount {
			all.Count, all.HasCount = o.Count, true
		}
		if o.HasBits {
			all.KeyBits, all.HasBits = o.KeyBits, true
		}
		all.Descending = all.Descending || o.Descending
	}
	return all
}

// Check checks the options, and the n items, of a call that puts no keys in order.
func (o Options) Check(n int) error {
	if o.Descending {
		return fmt.Errorf("%w: Descending applies only to sorting and searching", acc.ErrArgument)
	}
	return o.CheckOrder(n, 0)
}

// CheckOrder is Check for a call that orders keys, and may be told to use up to maxKeyBits of their bits.
func (o Options) CheckOrder(n, maxKeyBits int) error {
	switch {
	case o.HasCount && o.Count.Len() != 1:
		return CheckLen("the count given to First", o.Count.Len(), 1)
	case o.HasBits && maxKeyBits == 0:
		return fmt.Errorf("%w: KeyBits applies only to the sorting of integers by package kernels itself", acc.ErrArgument)
	case o.HasBits && (o.KeyBits < 0 || o.KeyBits > maxKeyBits):
		return fmt.Errorf("%w: KeyBits is %d, want 0 to %d", acc.ErrArgument, o.KeyBits, maxKeyBits)
	}
	return CheckItems("items", n)
}
