package kernel

import (
	"fmt"
	"hash/fnv"
	"math"
	"strconv"
	"strings"
)

// The bounds of a Log. Generated code holds these values.
const (
	MaxLines      = 4096
	MaxLineValues = 16 // of which a complex number takes two
)

// A Log is the memory to which compiled kernels print. Its layout is that of suri_log in the preludes.
type Log struct {
	Count uint64 // of the lines printed, whether or not there was room for them
	Lines [MaxLines]Line
}

// A Line is what one call of println has recorded.
type Line struct {
	Format uint64 // see FormatID
	Values [MaxLineValues]uint64
}

// The format of a line is its text, with "%%" for a percent sign, and a percent sign and one of
// these for each value. Generated code holds formats.
const (
	VerbBool       = 't'
	VerbInt        = 'd' // sign-extended
	VerbUint       = 'u'
	VerbFloat32    = 'f' // floats are recorded by their bits
	VerbFloat64    = 'g'
	VerbComplex64  = 'F'
	VerbComplex128 = 'G'
)

// FormatID returns the number by which compiled code names a format. Unlike an index, it does not
// change when another println is added.
func FormatID(format string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(format))
	return h.Sum64()
}

// formats is added to only while packages initialise.
var formats = make(map[uint64]string)

// Flush writes the lines in l to standard error, and empties l. No kernel may be printing to it.
//
// Go's own println holds a lock for each line. Writing through it keeps these lines apart from
// those of the executors that run a kernel's Go function.
func (l *Log) Flush() {
	for i := range min(l.Count, MaxLines) {
		println(l.Lines[i].String())
	}
	if l.Count > MaxLines {
		println(fmt.Sprintf("suri: println keeps %d lines, and has dropped %d more", MaxLines, l.Count-MaxLines))
	}
	l.Count = 0
}

// String returns what Go's println writes for the values of l, less the newline.
func (l *Line) String() string {
	var text strings.Builder
	format, values := formats[l.Format], l.Values[:]
	for {
		literal, rest, found := strings.Cut(format, "%")
		if text.WriteString(literal); !found {
			return text.String()
		}
		value, used := formatValue(rest[0], values)
		text.WriteString(value)
		format, values = rest[1:], values[used:]
	}
}

// formatValue returns the text for a verb, and how many of the words that takes.
func formatValue(verb byte, words []uint64) (text string, used int) {
	single := func(i int) float64 { return float64(math.Float32frombits(uint32(words[i]))) }
	double := func(i int) float64 { return math.Float64frombits(words[i]) }
	switch verb {
	case VerbBool:
		return strconv.FormatBool(words[0] != 0), 1
	case VerbInt:
		return strconv.FormatInt(int64(words[0]), 10), 1
	case VerbUint:
		return strconv.FormatUint(words[0], 10), 1
	case VerbFloat32:
		return strconv.FormatFloat(single(0), 'g', -1, 32), 1
	case VerbFloat64:
		return strconv.FormatFloat(double(0), 'g', -1, 64), 1
	case VerbComplex64:
		return strconv.FormatComplex(complex(single(0), single(1)), 'g', -1, 64), 2
	case VerbComplex128:
		return strconv.FormatComplex(complex(double(0), double(1)), 'g', -1, 128), 2
	default:
		return "%", 0
	}
}
