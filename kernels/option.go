package kernels

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
)

// An Option changes what one call does. The zero Option changes nothing.
type Option struct {
	_                 [0]func() // not comparable, so that an option may come to hold a slice
	count             acc.Buffer[int32]
	keyBits           int
	hasCount, hasBits bool
}

// First limits a call to the first count[0] items of its input. The count is read on the device,
// in stream order, so an earlier kernel may produce it. Buffers keep the lengths that the whole
// input needs, and the rest of each output is left alone.
func First(count acc.Buffer[int32]) Option { return Option{count: count, hasCount: true} }

// KeyBits makes [Sort], [SortPairs] and [Unique] order integer keys by their low n bits alone,
// read as unsigned. Their time grows with n/8, rounded up.
func KeyBits(n int) Option { return Option{keyBits: n, hasBits: true} }

// merge returns the options as one, in which later ones win.
func merge(opts []Option) (all Option) {
	for _, o := range opts {
		if o.hasCount {
			all.count, all.hasCount = o.count, true
		}
		if o.hasBits {
			all.keyBits, all.hasBits = o.keyBits, true
		}
	}
	return all
}

// check checks the options, and the n items, of a call that sorts by up to maxKeyBits bits.
func (o Option) check(n, maxKeyBits int) error {
	switch {
	case o.hasCount && o.count.Len() != 1:
		return checkLen("the count given to First", o.count.Len(), 1)
	case o.hasBits && maxKeyBits == 0:
		return fmt.Errorf("%w: KeyBits applies only to the sorting of integers", acc.ErrArgument)
	case o.hasBits && (o.keyBits < 0 || o.keyBits > maxKeyBits):
		return fmt.Errorf("%w: KeyBits is %d, want 0 to %d", acc.ErrArgument, o.keyBits, maxKeyBits)
	}
	return checkItems("items", n)
}

// liveItems returns how many of n items a kernel is to process, given the count of [First] or none.
func liveItems(t *device.Thread, count []int32, n int) int {
	if len(count) == 0 {
		return n
	}
	live := int(count[0])
	if live < 0 || live > n {
		device.Fail(t, ErrCount, live, n)
	}
	return live
}
