package randgo

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/suri/suri/internal/compile/load"
)

// Counts says how often each construct was written. One that was only considered counts 0.
type Counts map[string]int

const header = `package %s

import (
	"math"
	"math/bits"
	"math/cmplx"
	"unsafe"

	"%[2]s/acc/device"
	"%[2]s/internal/compile/differential"
	"%[2]s/internal/compile/differential/probe"
)

var _, _, _, _ = math.Abs, bits.Len, cmplx.Conj, unsafe.Sizeof(0)
`

// Package returns the source of a package with the given number of kernels, which register
// themselves with package differential. Each holds several programs, of which an argument chooses.
func Package(name string, seed uint64, kernels, programsEach int, counts Counts) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), pkg: name, counts: make(Counts)}
	for range kernels {
		g.kernel(programsEach)
	}
	for construct, n := range g.counts {
		counts[construct] += n
	}
	return fmt.Sprintf(header, name, load.Module) + strings.Join(g.decls, "")
}

type generator struct {
	*rand.Rand
	pkg    string
	counts Counts
	decls  []string
	serial int

	types   []*typ // the current kernel's named types and arrays, all plain data
	inner   *typ   // the struct in its records
	tables  []variable
	helpers []*function
	fuses   int // that the current program has used
	budget  int // statements that it may still have
	body        // the function being written
}

// A form is one way to write something.
type form struct {
	name   string
	weight int // 0 where it is not possible
	write  func()
}

// choose writes one of forms, and counts it. It favours those that the package still lacks.
func (g *generator) choose(forms ...form) {
	total := 0
	for i, f := range forms {
		if g.counts[f.name] == 0 {
			g.counts[f.name], forms[i].weight = 0, 4*f.weight
		}
		total += forms[i].weight
	}
	n := g.IntN(total)
	for _, f := range forms {
		if n -= f.weight; n < 0 {
			g.counts[f.name]++
			f.write()
			return
		}
	}
}

// when returns weight if ok, and otherwise 0.
func when(ok bool, weight int) int {
	if ok {
		return weight
	}
	return 0
}

// sometimes is true one time in n, and counts that as the named construct.
func (g *generator) sometimes(n int, name string) bool {
	hit := g.IntN(n) == 0
	g.counts[name] += when(hit, 1)
	return hit
}

func pick[T any](g *generator, list ...T) T { return list[g.IntN(len(list))] }

func (g *generator) unique(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

func (g *generator) declare(format string, args ...any) {
	g.decls = append(g.decls, "\n"+fmt.Sprintf(format, args...)+"\n")
}

const (
	kernelParams = "t *device.Thread, fuse probe.Fuses, input []uint64, out []probe.Hash, records []%[1]s, first %[1]s"
	kernelArgs   = "t, fuse, input, out, records, first"
)

func (g *generator) kernel(programs int) {
	record := g.declareTypes()
	g.declareTables()
	params := fmt.Sprintf(kernelParams, record.name)
	var cases, list strings.Builder
	for i := range programs {
		name := g.unique("program")
		g.helpers, g.fuses, g.budget = nil, 0, 10
		g.body = body{indent: 1, inKernel: true}
		g.program(record)
		g.declare("func %s(%s) {\n%s}", name, params, g.text())
		fmt.Fprintf(&cases, "\tcase %d:\n\t\t%s(%s)\n", i, name, kernelArgs)
		fmt.Fprintf(&list, "\t\t{Package: %q, Name: %q, Fuses: %d},\n", g.pkg, name, g.fuses)
	}
	name := g.unique("Kernel")
	g.declare("//suri:kernel\nfunc %s(%s, program int) {\n\tswitch program {\n%s\t}\n}", name, params, &cases)
	g.declare("func init() {\n\tdifferential.Register(Launch%s, []differential.Program{\n%s\t})\n}", name, &list)
}

// spreads are the ways in which a program hands out its items, as the lines that open the loops.
var spreads = []struct{ name, lines string }{
	{"Grid", "for item := range t.Grid(n) {"},
	{"Grid", "for item := range t.Grid(len(out)) {"},
	{"Grid", "for item := range t.Grid(len(records)) {"},
	{"Grid2", "for row, col := range t.Grid2(n/min(n, 20), min(n, 20)) {\nitem := row*20 + col"},
	{"Grid3", "for c := range t.Grid3(n/min(n, 20), min(n, 4), min(n, 5)) {\nitem := (c.Plane*4+c.Row)*5 + c.Col"},
	{"Threads", "for b := range t.Blocks((n + 69) / 70) {\nfor k := range t.Threads(min(70, n-b*70)) {\nitem := b*70 + k"},
	{"SlotGroups", "for b := range t.Blocks((n + 39) / 40) {\nfor _, k := range t.SlotGroups(min(40, n-b*40)) {\nitem := b*40 + k/32*32 + k%32"},
	{"Lanes", "for w := range t.Warps((n + 49) / 50) {\nfor k := range t.Lanes(50) {\nitem := w*50 + k\nif item >= n { continue }"},
}

// program writes a loop over the items, whose number is 1 or a multiple of 20.
func (g *generator) program(record *typ) {
	g.line("n := len(out)")
	g.line("_ = n")
	streaming := g.sometimes(4, "streaming program")
	var forms []form
	for _, s := range spreads {
		unrolled := s.name == "SlotGroups" // 32 copies of a long body would take the C compiler a minute
		forms = append(forms, form{"loop over t." + s.name, when(streaming || !unrolled, 1), func() {
			for line := range strings.SplitSeq(s.lines, "\n") {
				g.line("%s", line)
			}
		}})
	}
	g.choose(forms...)
	g.line("in, h := input[item:item+%d], new(probe.Hash)", window)
	g.line("_ = in")
	g.vars = append(g.vars, variable{name: "first", typ: record, readOnly: true})
	if streaming {
		g.streaming()
	} else {
		g.general(record)
	}
	g.line("out[item] = *h")
	for g.indent > 1 {
		g.line("}")
	}
}

func (g *generator) general(record *typ) {
	g.vars = append(g.vars, variable{name: "records[item]", typ: record})
	g.scope(func() {
		for g.budget > 0 {
			g.statement()
		}
	})
}

// streaming writes a short straight body, of which a CPU makes vectors and a GPU batches.
func (g *generator) streaming() {
	g.straight = true
	t := g.number()
	for range 1 + g.IntN(2) {
		index := pick(g, "item", "item+7", "n-1-item", "len(input)-n+item", "item/2")
		if g.fuses < len(fuses) && g.IntN(2) == 0 {
			index = g.expand(pick(g, index+"+$fuse", "item*(1+$fuse)"), nil)
		}
		name := g.unique("x")
		g.line("%s := %s(input[%s])", name, t.name, index)
		g.line("_ = %s", name)
		g.vars = append(g.vars, variable{name: name, typ: t})
	}
	g.observe(g.value(t), t)
}
