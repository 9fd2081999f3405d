package pooling

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// Precision is the type of stored weights. Arithmetic and optimizer state are always float32.
type Precision int32

const (
	// Float32 takes a word for each weight.
	Float32 Precision = iota
	// Float16 packs two [device.Float16] into a word.
	Float16
)

// Rows are rows addressed by slot: first those of Lines, then those of Pad. Each begins with its
// weights, padded with zeros to 16 bytes; [Layout] has the rest.
type Rows struct {
	Lines, Pad acc.Buffer[float32]
	Stride     int // four-byte words in a row, a multiple of 4
	Precision  Precision

	// Unit, if not zero, is the words from one slot to the next, a multiple of 4. A row then takes
	// several slots, as many as its own width needs, and Stride is the length of the longest.
	Unit int
}

func (r Rows) half() bool { return r.Precision == Float16 }

// check reports whether r can hold rows of the given number of words, and fails s if not.
func (r Rows) check(s stream.Stream, words int) bool {
	switch {
	case r.Precision != Float32 && r.Precision != Float16:
		fail(s, "precision %d is not Float32 or Float16", r.Precision)
	case words < 1 || r.Stride < words || r.Stride%quad != 0:
		fail(s, "rows need %d words, but the stride is %d; it must be a multiple of 4 that holds them", words, r.Stride)
	case r.Unit < 0 || r.Unit%quad != 0:
		fail(s, "the unit is %d, but must be a multiple of 4 and not negative", r.Unit)
	default:
		return true
	}
	return false
}

// fail fails s for a bad argument.
func fail(s stream.Stream, format string, args ...any) {
	s.Fail(fmt.Errorf("pooling: %w: %s", acc.ErrArgument, fmt.Sprintf(format, args...)))
}

// element is the type of a stored weight.
type element interface{ float32 | device.Float16 }

// rows is Rows seen as elements of type W.
type rows[W element] struct {
	lines, pad []W
	stride     int // from one slot to the next
}

func view[W element](r Rows) rowsBuffers[W] {
	var w W
	return rowsBuffers[W]{lines: acc.Cast[W](r.Lines), pad: acc.Cast[W](r.Pad), stride: cmp.Or(r.Unit, r.Stride) * 4 / int(unsafe.Sizeof(w))}
}

// at returns a tile of n elements of a row, from the given column on. On a GPU it is always a whole
// one, which takes in the row's padding.
func (r rows[W]) at(t *device.Thread, slot int64, column, n int) []W {
	elements, first := r.lines, int(slot)*r.stride
	if first >= len(elements) {
		elements, first = r.pad, first-len(elements)
	}
	return elements[first+column : first+column+used(t, n)]
}

// prefetch has the CPU start loading part of the row that it will need some positions after i.
func (r rows[W]) prefetch(t *device.Thread, slots []int64, i, column, n int) {
	if ahead := t.Tune(16, 0); ahead > 0 && i+ahead < len(slots) {
		prefetch(r.lines, int(slots[i+ahead])*r.stride+column, n)
	}
}

// prefetch hints at n elements of x, one cache line at a time.
func prefetch[W element](x []W, first, n int) {
	var w W
	perLine := 64 / int(unsafe.Sizeof(w))
	for line := range (n + perLine - 1) / perLine {
		device.Prefetch(x, first+line*perLine)
	}
}
