package randgo

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/load"
)

const nestHeader = `package %s

import (
	"%[2]s/acc/device"
	"%[2]s/internal/compile/differential"
	"%[2]s/internal/compile/differential/probe"
)

var offsets = [4]int{0, 2, 1, 5}

func clamp(i, lo, hi int) int {
	if i < lo {
		return lo
	}
	if i > hi {
		i = hi
	}
	return i
}

func periodic(i, n int) int {
	if i < 0 {
		i += n
	} else if i >= n {
		i -= n
	}
	return i
}

type matrix struct {
	data []int32
	cols int
}

func (m matrix) row(i int) []int32 { return m.data[i*m.cols : (i+1)*m.cols] }

func (m *matrix) index(i, j int) int { return i*m.cols + j }
`

// Nests returns the source of a package of kernels that loop over buffers, in the ways that the
// optimiser looks for. Unlike those of [Package], they fault whenever their arguments do not suit
// them. An item writes only its own part of y, and no statement can fault in two ways at once.
func Nests(name string, seed uint64, kernels int, counts Counts) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), pkg: name, counts: make(Counts)}
	for range kernels {
		g.body = body{indent: 1}
		(&nest{generator: g}).items()
		g.declare("//suri:kernel\nfunc %s(t *device.Thread, a probe.Sizes, out []uint64, x, at, y []int32) {\n%s}\n\n"+
			"func init() { differential.RegisterNest(Launch%[1]s, \"%[3]s.%[1]s\") }", g.unique("Nest"), g.text(), name)
	}
	for construct, n := range g.counts {
		counts[construct] += n
	}
	return fmt.Sprintf(nestHeader, name, load.Module) + strings.Join(g.decls, "")
}

// A nest writes the body of such a kernel. In its texts, $i is the innermost counter, $v is any
// small int, $n is a count, $e is an int that may be loaded, and $s is a slice to read.
type nest struct {
	*generator
	counters []string // as ints, innermost last
	readable []string
	writable []string
	loops    int  // around this place
	skips    bool // the innermost loop ends even if a round is cut short
}

var nestPlaceholder = regexp.MustCompile(`\$[a-z]\b`)

func (n *nest) text(texts ...string) string {
	return nestPlaceholder.ReplaceAllStringFunc(pick(n.generator, texts...), func(word string) string {
		switch word {
		case "$i":
			return n.counters[len(n.counters)-1]
		case "$v":
			return pick(n.generator, n.counters...)
		case "$n":
			return pick(n.generator, "a.N", "a.N", "a.N", "int(a.M)", "a.Cols", "3", "16", "37")
		case "$e":
			return n.position()
		default:
			return pick(n.generator, n.readable...)
		}
	})
}

// write writes the lines of one of texts.
func (n *nest) write(texts ...string) {
	for line := range strings.SplitSeq(n.text(texts...), "\n") {
		n.line("%s", line)
	}
}

// with returns a function that writes one of texts.
func (n *nest) with(texts ...string) func() { return func() { n.write(texts...) } }

// items writes a loop over the items.
func (n *nest) items() {
	const cells = "a.Planes*a.Rows*a.Cols"
	over := func(counters string, texts ...string) func() {
		return func() {
			n.write(texts...)
			n.counters = strings.Fields(counters)
		}
	}
	n.choose(
		form{"nest in a line", 4, over("item", "for item := range t.Grid("+cells+") {", "for item := range t.Grid(len(out)) {")},
		form{"nest in a matrix", 4, over("row col item", "for row, col := range t.Grid2(a.Planes*a.Rows, a.Cols) {\nitem := row*a.Cols + col",
			"for col, row := range t.Grid2(a.Cols, int(int32(a.Planes*a.Rows))) {\nitem := row*a.Cols + col")},
		form{"nest in a box", 3, over("c.Plane c.Row c.Col item", "for c := range t.Grid3(a.Planes, a.Rows, a.Cols) {\nitem := (c.Plane*a.Rows+c.Row)*a.Cols + c.Col")},
		form{"nest in a group", 2, over("row col item",
			"for row := range t.Blocks(a.Planes * a.Rows) {\nfor col := range t.Threads(a.Cols) {\nitem := row*a.Cols + col",
			"for col := range t.Warps(a.Cols) {\nfor row := range t.Lanes(a.Planes * a.Rows) {\nitem := row*a.Cols + col")},
		form{"nest in a loop that strides by hand", 1, over("item",
			"for item := t.Block()*t.BlockSize() + t.Index(); item < "+cells+"; item += t.NumBlocks() * t.BlockSize() {")},
	)
	n.readable = []string{"x", "x", "at"}
	if n.sometimes(2, "nest that stores") {
		n.write("w := y[item*a.Pitch : (item+1)*a.Pitch : (item+1)*a.Pitch]\n_ = w")
		n.readable, n.writable = append(n.readable, "w"), []string{"w"}
	}
	n.write("h := uint64(item)")
	if n.sometimes(4, "nest without inner loops") {
		n.work()
		n.work()
	} else {
		for range 1 + n.IntN(2) {
			n.loop()
		}
	}
	n.write("out[item] = h", "out[item] += h")
	for n.indent > 1 {
		n.line("}")
	}
}

// work writes a few statements without a loop, and often an inner loop.
func (n *nest) work() {
	readable, writable := n.readable, n.writable
	if n.loops < 2 && n.sometimes(5, "slice declared in a round") {
		n.subSlice()
	}
	if n.sometimes(3, "round that begins with a gather") {
		n.write("h = 31*h + uint64($s[at[$i]])", "h += uint64($s[int(at[$i+$v])+$v])", "h = 31*h + uint64(x[at[$s[$i]]])")
	}
	for range 1 + n.IntN(5)/3 {
		n.choose(
			form{"load", 12, n.load},
			form{"store", when(len(n.writable) > 0, 8), n.store},
			form{"arithmetic that may not fit 32 bits", 2, n.with("h += uint64($v*a.Far + $v)", "h += uint64(($v + a.Far) >> 3)", "h += uint64(($v - a.Far) / 7)",
				"h += uint64(($v - $n) % a.Step)", "h += uint64((a.Far + $v) / a.Step)", "h += uint64(min($v<<27, a.Far-$i))", "h += uint64(int(int32($v)*int32(a.Far) + a.M))")},
			form{"early exit", when(n.loops > 0, 2), n.with("if h%29 == 3 { break }", "if $i == a.N-3 { break }", "if $s[$i] == 7 { break }")},
			form{"round cut short", when(n.skips, 1), n.with("if h%3 == 0 { continue }", "if $i < 2 || $i >= a.N-1 { continue }", "if a.Flag { continue }")},
		)
	}
	if n.loops == 1 && n.sometimes(3, "loop in a loop") {
		n.loop()
	}
	n.readable, n.writable = readable, writable
}

func (n *nest) subSlice() {
	s := n.unique("s")
	if len(n.writable) > 0 && n.IntN(2) == 0 {
		n.write(s+" := w[$i&1:]", s+" := w[:$n]")
		n.writable = []string{s}
	} else {
		n.write(s+" := $s[$i:]", s+" := $s[$i : $i+$n]", s+" := matrix{x, int(a.M)}.row($v)", s+" := probe.Choose(a.Flag, x, at)")
	}
	n.line("_ = %s", s)
	n.readable = slices.Concat(n.readable, []string{s, s})
}
