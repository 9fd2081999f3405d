package pooling

// A Layout places a row's weights and optimizer state. Its offsets count four-byte words, and are
// -1 for a part that the optimizer does not keep. All state is float32, and starts at zero.
type Layout struct {
	RowMoment int // one word: Adagrad's accumulator, or partial row-wise Adam's second moment
	First     int // a first moment for each column
	Second    int // a second moment for each column
	Steps     int // one word: the number of the row's updates
	Words     int // the whole row, a multiple of 4
}

// Layout returns the layout of a row that s updates, which depends only on its Method and RowSteps.
// Each part is aligned to 16 bytes.
func (s Step) Layout(width int, p Precision) Layout {
	return newLayout(width, p == Float16, s.Method, s.RowSteps)
}

func newLayout(width int, half bool, method Method, rowSteps bool) Layout {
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
