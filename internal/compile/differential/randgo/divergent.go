package randgo

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/suri/suri/internal/compile/load"
)

// Divergent is Package for programs that can all run in vector lanes, and whose lanes part ways.
// Each is a kernel, whose records are numbers of one type or structs. They are for the CPU alone.
func Divergent(name string, seed uint64, programs int, counts Counts) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), pkg: name, counts: make(Counts)}
	g.declare("%s", divergentHelpers)
	for i := range programs {
		d := &divergent{generator: g, record: recordTypes[i%len(recordTypes)], shared: g.IntN(3) == 0, reduces: i%4 == 0}
		d.kernel()
	}
	for construct, n := range g.counts {
		counts[construct] += n
	}
	return fmt.Sprintf(header, name, load.Module) + strings.Join(g.decls, "")
}

var recordTypes = strings.Fields("float32 uint8 float64 int32 point int16 int uint16 int8 uint32 point uint64")

const divergentHelpers = `type point struct {
	x    float32
	tag  uint8
	on   bool
	rest [3]int16
	mass float64
}

type lcg struct{ state uint64 }

func (r *lcg) next() uint32 {
	r.state = r.state*6364136223846793005 + 1442695040888963407
	return uint32(r.state >> 33)
}

// find returns the place of the first word with a bit of mask, or -1.
func find(words []uint64, mask uint64) int {
	for i, w := range words {
		if w&mask != 0 {
			return i
		}
		if w == 0 {
			break
		}
	}
	return -1
}

func clamp(i, n int) int {
	if i < 0 {
		return 0
	}
	if i >= n {
		return n - 1
	}
	return i
}

var primes = [...]int16{2, 3, 5, 7, 11, 13, 17, 19}`

// A divergent writes one kernel.
type divergent struct {
	*generator
	record  string
	shared  bool // items read each other's records, and so write none
	reduces bool
	loops   []string
}

func (d *divergent) kernel() {
	d.budget = 9
	d.body = body{indent: 1, inKernel: true, straight: true}
	d.fuses = len(fuses) // a general expression may not fault, since two in a statement have no order
	d.line("n := len(out)")
	d.line("_ = n")
	d.line("count, least, sum := 0, math.Inf(1), float32(0)")
	d.template(pick(d.generator, spreads[0], spreads[1], spreads[3], spreads[5]).lines)
	d.line("in, h := input[item:item+%d], new(probe.Hash)", window)
	d.line("var local [6]int32")
	d.line("random := lcg{in[0]}")
	d.line("_, _ = local, random")
	d.scope(func() {
		for _, name := range strings.Fields("int int uint32 float32 float64") {
			d.variables("%s := %s", []*typ{basic(name)}, d.value(basic(name)))
		}
		for d.budget > 0 {
			d.step()
		}
	})
	d.line("out[item] ^= *h")
	for d.indent > 1 {
		d.line("}")
	}
	d.line("out[0] += probe.Hash(count) + probe.Hash(math.Float64bits(least)) + probe.Hash(int(sum))")
	name := d.unique("Kernel")
	d.declare("//suri:kernel\nfunc %s(%s, _ int) {\n%s}", name, fmt.Sprintf(kernelParams, d.record), d.text())
	d.declare("func init() {\n\tdifferential.Register(Launch%s, []differential.Program{{Package: %q, Name: %[1]q, Fuses: 2, InOrder: true}})\n}", name, d.pkg)
}

// template writes some lines, in which # is a new name and ... a block.
func (d *divergent) template(text string) {
	text = strings.NewReplacer("#", d.unique("k"), "FUSE", fmt.Sprintf("fuse[%d]", d.IntN(2))).Replace(text)
	for line := range strings.SplitSeq(text, "\n") {
		if line == "..." {
			d.block()
		} else {
			d.line("%s", d.expand(line, nil))
		}
	}
}

func (d *divergent) block() {
	d.nested++
	d.scope(func() {
		for n := 1 + d.IntN(2); n > 0; n-- {
			d.step()
		}
	})
	d.nested--
}

func (d *divergent) with(texts ...string) func() {
	return func() { d.template(pick(d.generator, texts...)) }
}

// loop is with for loops, which get a label.
func (d *divergent) loop(texts ...string) func() {
	return func() {
		label := d.unique("loop")
		d.loops = append(d.loops, label)
		d.template(strings.ReplaceAll(pick(d.generator, texts...), "LOOP", label))
		d.loops = d.loops[:len(d.loops)-1]
	}
}

// number returns a number in the record at index.
func (d *divergent) number(index string) (text, typeName string) {
	if d.record != "point" {
		return "records[" + index + "]", d.record
	}
	field := pick(d.generator, [2]string{"x", "float32"}, [2]string{"tag", "uint8"}, [2]string{"rest[1]", "int16"}, [2]string{"mass", "float64"})
	return "records[" + index + "]." + field[0], field[1]
}

// read shows the hash a number at one of the given indices: of any record, if that may be read.
func (d *divergent) read(indices ...string) func() {
	return func() {
		index := pick(d.generator, indices...)
		text, name := "input["+index+"]", "uint64"
		if d.shared {
			text, name = d.number(index)
		}
		d.template(observers[basic(name).kind] + "(h, " + text + ")")
	}
}

// write updates the item's own record, which is the same one throughout the kernel.
func (d *divergent) write() {
	own := []string{"item", "item", "n-1-item", "(item+7)%n", "item*7%n"}[len(d.decls)%5]
	text, name := d.number(own)
	d.template(text + pick(d.generator, " = ", " += ") + "$" + name)
}

func (d *divergent) step() {
	d.budget--
	room := when(d.budget > 0 && d.nested < 3, 1)
	d.choose(
		form{"lanes: declaration", 3, func() {
			t := d.generator.number()
			d.variables("%s := %s", []*typ{t}, d.value(t))
		}},
		form{"lanes: update", 6, d.update},
		form{"lanes: if", 5 * room, d.with("if $bool {\n...\n}", "if $uint8&1 == 0 {\n...\n} else {\n...\n}", "if item%3 == 0 && input[item+1]&1 == 0 {\n...\n}")},
		form{"lanes: uniform if", 2 * room, d.with("if n > 1 {\n...\n}", "if FUSE != 0 {\n...\n} else {\n...\n}")},
		form{"lanes: switch", 2 * room, d.with("switch $uint8 % 4 {\ncase 0:\n...\nfallthrough\ncase 1:\nif $bool { break }\n...\ndefault:\n...\n}")},
		form{"lanes: loop that ends on data", 3 * room, d.loop(
			"LOOP:\nfor # := $uint16; # != 0; # >>= 3 {\nif # == 9 { continue LOOP }\n...\n}",
			"# := 0\nLOOP:\nfor {\nif #++; # > 5 || in[#]&3 == 0 { break LOOP }\n...\n}\nprobe.Int(h, #)",
			"LOOP:\nfor # := item % 3; # < int($uint8&7); #++ {\nif input[item+#] == 0 { break LOOP }\n...\n}")},
		form{"lanes: uniform loop", 2 * room, d.loop("LOOP:\nfor # := range n%7 + 2 {\nif in[#] == 1 { continue LOOP }\n...\n}")},
		form{"lanes: jump", when(len(d.loops) > 0, 6), func() {
			d.template("if $bool { " + pick(d.generator, "break ", "continue ") + pick(d.generator, d.loops...) + " }")
		}},
		form{"lanes: continue", when(len(d.loops) == 0, 1), d.with("if $uint8%8 == 1 { out[item] = *h; continue }")},
		form{"lanes: early return", 2, d.with("probe.Int(h, find(in[$uint8&7:], $uint64))")},
		form{"lanes: contiguous load", 2, d.read("item")},
		form{"lanes: gather", 2, d.read("int($uint32%uint32(n))", "$uint64%uint64(n)", "n-1-item", "item/2", "int(probe.Within($float32, 0, 200))%n")},
		form{"lanes: clamped index", 2, d.read("min(max(item-3, 0), n-1)", "clamp(item+2, n)", "clamp(item/20*20+item%20-1, n)")},
		form{"lanes: wrapped index", 2, d.read("(item+n-1)%n", "(item+5)%n", "item/n", "item>>6", "item/(n%9+1)", "(item+40)%(n%200+1)%n")},
		form{"lanes: product in an index", 2, d.with("probe.Int(h, input[(int($uint8&3)*(n%7)+int($uint8&3))*(n%3)+item])")},
		form{"lanes: table", 1, d.with("probe.Int(h, primes[$uint8&7])", "for _, # := range primes { probe.Int(h, #*$int16) }")},
		form{"lanes: store", when(!d.shared, 5), d.write},
		form{"lanes: store on both sides", 2 * room, d.with(
			"if $bool {\n...\nout[item] = *h\n} else {\n...\nout[item] += 1\n}", "if $bool {\nout[item] -= *h\n} else {\nprobe.Int(h, input[item+FUSE*300])\nout[item] = 7\n}")},
		form{"lanes: high product", 1, d.with("probe.Int(h, uint32(uint64($uint32)*uint64($uint32)>>32))")},
		form{"lanes: store of the hash", 2, d.with("out[item] += *h")},
		form{"lanes: array with a varying index", 2, d.with("local[$uint8%6] += $int32\nprobe.Int(h, local[$uint8%6])", "for # := range n%6 { local[#+1] += local[#] + $int32 }\nprobe.Int(h, local[3])")},
		form{"lanes: struct", 1, d.with("# := point{x: $float32, on: $bool}\nif $bool { # = point{tag: $uint8, on: !#.on} }\nprobe.Bool(h, #.on)\nprobe.Float(h, #.x+float32(#.tag))")},
		form{"lanes: random numbers", 2, d.with("probe.Int(h, random.next())", "probe.Float(h, float64(random.next())/float64(random.state|1))")},
		form{"lanes: atomic", when(len(d.loops) == 0, 1), d.with("probe.Int(h, device.AtomicAdd((*uint64)(&out[item]), $uint64))")},
		form{"lanes: reduction", when(d.reduces, 6), d.with("count += int($int16) | 1", "least = min(least, probe.Plain($float64))", "sum += float32($uint8 & 15)")},
		form{"lanes: fault in a gather", 2, d.with("probe.Int(h, input[item+FUSE*500*int(in[1]>>7&7/7)])", "probe.Int(h, local[FUSE*int(in[2]>>9&7)])")},
		form{"lanes: fault in a run", 2, d.with("probe.Int(h, input[item+FUSE*200])", "probe.Int(h, input[2*item*FUSE])", "probe.Int(h, primes[FUSE*2])")},
		form{"lanes: other faults", 2, d.with(
			"probe.Int(h, 1000/(1-FUSE*int(in[3]>>5&15/15)))", "probe.Int(h, 1<<(3-FUSE*int(in[4]>>3&7)))",
			"if FUSE != 0 && in[5]>>6&15 == 3 { device.Fail(t, probe.ErrFuse, item, int($int32)) }")},
	)
}
