package pooling

import (
	"fmt"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// Rows are rows addressed by slot: first those of Lines, then those of Pad. Each begins with its
// weights, padded with zeros to 16 bytes; [Layout] has the rest.
type Rows struct {
	Lines, Pad acc.Buffer[float32]
	Stride     int  // four-byte words in a row, a multiple of 4
	Half       bool // the weights are device.Float16, two to a word
}

// check reports whether r can hold rows of the given number of words, and fails s if not.
func (r Rows) check(s stream.Stream, words int) bool {
	if words < 1 || r.Stride < words || r.Stride%quad != 0 {
		s.Fail(fmt.Errorf("pooling: rows need %d words, but the stride is %d; it must be a multiple of 4 that holds them", words, r.Stride))
		return false
	}
	return true
}

// element is the type of a stored weight.
type element interface{ float32 | device.Float16 }

// rows is Rows seen as elements of type W.
type rows[W element] struct {
	lines, pad []W
	stride     int
}

func view[W element](r Rows) rowsBuffers[W] {
	var w W
	return rowsBuffers[W]{lines: acc.Cast[W](r.Lines), pad: acc.Cast[W](r.Pad), stride: r.Stride * 4 / int(unsafe.Sizeof(w))}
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

// A Layout places a row's weights and optimizer state. Its offsets count four-byte words, and are
// -1 for a part that the optimizer does not keep. All state is float32, and starts at zero.
type Layout struct {
	RowMoment int // one word: Adagrad's accumulator, or partial row-wise Adam's second moment
	First     int // a first moment for each column
	Second    int // a second moment for each column
	Steps     int // one word: the number of the row's updates
	Words     int // the whole row, a multiple of 4
}

// NewLayout returns the layout of a row of the given width. Each vector is aligned to 16 bytes.
func NewLayout(width int, half bool, method Method, rowSteps bool) Layout {
	l := Layout{RowMoment: -1, First: -1, Second: -1, Steps: -1, Words: align(weightWords(width, half))}
	if method == RowwiseAdagrad || method == PartialRowwiseAdam {
		l.RowMoment = l.Words
		l.Words += quad
	}
	if method == Adam || method == PartialRowwiseAdam {
		l.First = l.Words
		l.Words += align(width)
	}
	if method == Adam {
		l.Second = l.Words
		l.Words += align(width)
	}
	if rowSteps && l.First >= 0 {
		l.Steps = l.Words
		l.Words += quad
	}
	return l
}

func weightWords(width int, half bool) int {
	if half {
		return (width + 1) / 2
	}
	return width
}

func align(words int) int { return (words + quad - 1) &^ (quad - 1) }
