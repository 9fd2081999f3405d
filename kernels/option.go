package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels/internal/call"
)

// An Option changes what one call does. The zero Option changes nothing.
type Option call.Option

// First limits a call to the first count[0] items of its input. The count is read on the device,
// in stream order, so an earlier kernel may produce it. Buffers keep the lengths that the whole
// input needs, and the rest of each output is left alone.
func First(count acc.Buffer[int32]) Option {
	return Option(call.NewOption(call.Options{Count: count, HasCount: true}))
}

// KeyBits makes [Sort], [SortPairs] and [Unique] order integer keys by their low n bits alone,
// read as unsigned. Their time grows with n/8, rounded up.
func KeyBits(n int) Option { return Option(call.NewOption(call.Options{KeyBits: n, HasBits: true})) }

// Descending makes [Sort], [SortPairs] and [Unique] put the greatest key first. Equal keys still keep
// their order. The sorts of package segmented and the searches of package search take it too.
func Descending() Option { return Option(call.NewOption(call.Options{Descending: true})) }
