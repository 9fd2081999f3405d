package interval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// An Op is an operation of a Program.
type Op uint8

// The operations. From Add to Given, A and B are the places of earlier steps.
const (
	Const Op = iota // the interval from A to B
	Int             // the signed argument at offset A, of B bytes
	Uint            // likewise, unsigned
	Size            // the launch's size number A

	Add
	Sub
	Mul
	Div
	Rem
	Shr
	And
	Or // or exclusive or
	Min
	Max
	Hull   // either A or B
	Meet   // both A and B
	Span   // from the least of A to the greatest of B
	Except // A, where it differs from B
	Wrap   // A, converted to a type that holds B
	Given  // A, provided that B is not negative

	Extent // the kernel's grid has the length B along axis A
	Fits   // Narrow needs B to lie within 32 bits
	Need   // assumption A needs B not to be negative
	Reads  // the kernel reads the slice at offset A, whose elements have B bytes
	Writes // likewise
)

// Generated code holds these names.
var names = strings.Fields("const int uint size add sub mul div rem shr and or min max hull meet span except wrap given extent fits need reads writes")

// The sizes of a launch.
const (
	Blocks  = iota
	Threads // in a block
	Rounds  // that a thread takes at once
	Strides // threads along the columns; those along the rows and the planes follow
	sizes   = Strides + 3
)

// The assumptions that every kernel may make. Each of the others is that some test passes.
const (
	Disjoint = iota // no slice that the kernel writes overlaps another that it uses
	Narrow          // the integers that the compiler chose fit in 32 bits
	FirstTest

	MaxAssumptions = 64
)

// A Step is an operation and its operands.
type Step struct {
	Op   Op
	A, B int64
}

// A Program works out intervals from a launch's arguments and sizes.
type Program []Step

// String returns the text that Parse reads.
func (p Program) String() string {
	texts := make([]string, len(p))
	for i, s := range p {
		texts[i] = fmt.Sprint(names[s.Op], " ", s.A, " ", s.B)
	}
	return strings.Join(texts, ",")
}

// Parse reads a program.
func Parse(text string) (p Program, err error) {
	for fields := range slices.Chunk(strings.Fields(strings.ReplaceAll(text, ",", " ")), 3) {
		op := slices.Index(names, fields[0])
		if op < 0 || len(fields) < 3 {
			return nil, fmt.Errorf("%q is no step of a launch's analysis", fields)
		}
		s := Step{Op: Op(op)}
		for i, operand := range []*int64{&s.A, &s.B} {
			if *operand, err = strconv.ParseInt(fields[i+1], 10, 64); err != nil {
				return nil, err
			}
		}
		p = append(p, s)
	}
	return p, nil
}

// A Machine runs programs. It keeps its memory from one to the next.
type Machine struct {
	Sizes [sizes]int64

	extents [3]int64
	values  []Interval
	slices  []span
}

type span struct {
	start, end uint64
	written    bool
}

// Extents returns the columns, the rows and, if it has any, the planes of the grid over which p's
// kernel loops. They are valid until the next call.
func (m *Machine) Extents(p Program, args unsafe.Pointer) []int64 {
	m.values = m.values[:0]
	axes := int64(0)
	for _, s := range p {
		if s.Op == Extent {
			if m.extents[s.A], axes = m.values[s.B].Hi, max(axes, s.A+1); s.A == 0 {
				break // the columns come last
			}
		}
		m.values = append(m.values, m.value(s, args))
	}
	return m.extents[:axes]
}

// Assumptions returns a bit for each of p's assumptions that holds.
func (m *Machine) Assumptions(p Program, args unsafe.Pointer) uint64 {
	var made, broken uint64
	m.values, m.slices = m.values[:0], m.slices[:0]
	for _, s := range p {
		switch s.Op {
		case Fits:
			if made |= 1 << Narrow; !m.values[s.B].Within(Interval{math.MinInt32, math.MaxInt32}) {
				broken |= 1 << Narrow
			}
		case Need:
			if made |= 1 << s.A; !m.values[s.B].Natural() {
				broken |= 1 << s.A
			}
		case Reads, Writes:
			if made |= 1 << Disjoint; m.overlaps(s, args) {
				broken |= 1 << Disjoint
			}
		default:
		}
		m.values = append(m.values, m.value(s, args))
	}
	return made &^ broken
}

// overlaps notes the slice that s names, and reports whether it conflicts with an earlier one.
func (m *Machine) overlaps(s Step, args unsafe.Pointer) bool {
	header := (*[3]uint64)(unsafe.Add(args, s.A))
	a := span{header[0], header[0] + header[2]*uint64(s.B), s.Op == Writes}
	found := slices.ContainsFunc(m.slices, func(b span) bool {
		return (a.written || b.written) && max(a.start, b.start) < min(a.end, b.end)
	})
	m.slices = append(m.slices, a)
	return found
}

func (m *Machine) value(s Step, args unsafe.Pointer) Interval {
	switch {
	case s.Op == Const:
		return Interval{s.A, s.B}
	case s.Op == Size:
		return Point(m.Sizes[s.A])
	case s.Op == Int || s.Op == Uint:
		var word uint64 // every GPU's host is little-endian
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&word)), 8), unsafe.Slice((*byte)(unsafe.Add(args, s.A)), s.B))
		if spare := 64 - 8*s.B; s.Op == Int {
			return Point(int64(word) << spare >> spare)
		}
		return Point(int64(word))
	case s.Op <= Given:
		return Apply(s.Op, m.values[s.A], m.values[s.B])
	}
	return None
}
