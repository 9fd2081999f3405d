package randgo

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/suri/suri/internal/compile/differential/probe"
)

const (
	maxDepth = 3  // of an expression
	window   = 16 // elements in the slice in, which is an item's part of the input
)

var (
	fuses       probe.Fuses
	placeholder = regexp.MustCompile(`\$\w+`)
)

// expand fills in the text of a template, for the type t.
func (g *generator) expand(text string, t *typ) string {
	fuse := fmt.Sprintf("fuse[%d]", g.fuses)
	g.fuses += when(strings.Contains(text, "$fuse"), 1)
	return placeholder.ReplaceAllStringFunc(text, func(word string) string {
		switch word[1:] {
		case "Type":
			return t.name
		case "T":
			return g.value(t)
		case "K":
			return g.constant(t)
		case "O":
			return g.operand(t)
		case "D":
			return g.divisor(t)
		case "I":
			return g.value(g.ofKind(integer))
		case "F":
			return g.value(g.ofKind(float))
		case "C":
			return g.value(g.ofKind(complexNumber))
		case "count":
			return fmt.Sprint(pick(g, 0, 1, g.IntN(t.bits), t.bits-1, t.bits, 31, 32, 64, 300))
		case "fuse":
			return fuse
		default:
			return g.value(basic(word[1:]))
		}
	})
}

// operand returns any expression of type t.
func (g *generator) operand(t *typ) string {
	if t.plain() && g.IntN(3) == 0 {
		return g.constant(t)
	}
	return g.value(t)
}

// value returns an expression of type t that is not a constant, and binds as tightly as a name.
func (g *generator) value(t *typ) (text string) {
	if t.refers() {
		return g.referenceValue(t, g.round)
	}
	g.depth++
	defer func() { g.depth-- }()
	if g.depth >= maxDepth || g.depth > 1 && g.IntN(3) == 0 {
		return g.leaf(t)
	}

	var list []form
	offer := func(f template, operands func() *typ) {
		weight := when(g.fuses < len(fuses) || !strings.HasPrefix(f.name, "fault"), f.weight)
		list = append(list, form{f.name, weight, func() { text = t.name + "(" + g.expand(pick(g, f.texts...), operands()) + ")" }})
	}
	same := func() *typ { return t }
	for _, f := range templates[t.kind] {
		offer(f, same)
	}
	if t.kind == boolean {
		offer(comparisons, g.number)
		offer(equalities, g.data)
	}
	if g.straight && t.scalar() {
		g.choose(list...)
		return text
	}
	for _, f := range anyType {
		offer(f, same)
	}
	isSlice := func(t *typ) bool { return t.kind == slice }
	isPointer := func(t *typ) bool { return t.kind == pointer && t.elem.scalar() }
	g.choose(append(list,
		form{"variable", 6 + when(!t.scalar(), 6), func() { text = g.leaf(t) }},
		form{"composite", when(!t.scalar(), 6), func() { text = g.composite(t, g.operand) }},
		form{"order of evaluation", when(t.scalar(), 8), func() { text = observers[t.kind] + "(h, " + g.value(t) + ")" }},
		form{"call", when(!g.straight, 5), func() { text = g.pureCall(t) }},
		form{"function literal in an expression", 1, func() { text = g.shortLiteral(t) }},
		form{"len and cap", when(t.kind == integer && g.has(isSlice, readable), 6), func() {
			text = t.name + "(" + pick(g, "len(", "cap(") + g.place(isSlice, readable).name + "))"
		}},
		form{"unsafe.Sizeof", when(t.kind == integer, 1), func() {
			text = fmt.Sprintf("%s(probe.Same(unsafe.%s(%s)))", t.name, pick(g, "Sizeof", "Alignof"), g.constant(g.data()))
		}},
		form{"pointer comparison", when(t.kind == boolean && g.has(isPointer, writable), 12), func() {
			p := g.place(isPointer, writable)
			text = fmt.Sprintf("%s(%s == %s)", t.name, p.name, g.value(p.typ))
		}},
	)...)
	return text
}

// leaf returns a t that needs no operator.
func (g *generator) leaf(t *typ) (text string) {
	in := func() string { return fmt.Sprintf("in[%d]", g.IntN(window)) }
	part := func() string {
		return pick(g, "math.Float64frombits("+in()+")", "float64(math.Float32frombits(uint32("+in()+")))", "float64(int16("+in()+"))/4", "float64(int32("+in()+"))/7")
	}
	convertible := func(from *typ) bool { return from.kind == integer || from.kind == float && t.kind == float }
	g.choose(
		form{"variable", when(g.has(t.is, readable), 12), func() { text = g.place(t.is, readable).name }},
		form{"variable", when(t.real() && g.has(convertible, readable), 3), func() { text = t.name + "(" + g.place(convertible, readable).name + ")" }},
		form{"folded constant", 1, func() { text = "probe.Same(" + g.constant(t) + ")" }},
		form{"input", when(t.scalar(), 3), func() {
			text = t.name + "(" + [...]string{boolean: in() + "&1 == 0", integer: in(), float: part(), complexNumber: "complex(" + part() + ", " + part() + ")"}[t.kind] + ")"
		}},
	)
	return text
}

// referenceValue returns a t that may be kept in a variable of the given round. Unless that is the
// current one, there must be a t in such a variable already.
func (g *generator) referenceValue(t *typ, round int) (text string) {
	source, fresh := lasting(round), round == g.round
	if t.kind == structure {
		if g.has(t.is, source) && g.IntN(2) == 0 {
			return g.place(t.is, source).name
		}
		return g.composite(t, func(part *typ) string {
			if part.refers() {
				return g.referenceValue(part, round)
			}
			return g.operand(part)
		})
	}
	sliceable := func(x *typ) bool {
		return t.kind == slice && x.sequence() && x.elem.is(t.elem)
	}
	g.choose(
		form{"copy of a reference", when(g.has(t.is, source), 3), func() { text = g.place(t.is, source).name }},
		form{"address", when(t.kind == pointer && g.has(t.elem.is, source), 8), func() { text = "(&" + g.place(t.elem.is, source).name + ")" }},
		form{"new", when(t.kind == pointer && fresh, 1), func() { text = g.expand(pick(g, "new($Type)", "new($T)"), t.elem) }},
		form{"address of a literal", when(t.kind == pointer && fresh && !t.elem.scalar(), 1), func() { text = "(&" + g.composite(t.elem, g.operand) + ")" }},
		form{"new slice", when(t.kind == slice && fresh, 1), func() { text = g.composite(t, g.operand) }},
		form{"sub-slice", when(g.has(sliceable, source), 12), func() {
			x := g.place(sliceable, source).name
			bounds := pick(g, "[:]", "[uint($I)%uint(len(#)):]", "[:1+uint8($I)%uint8(cap(#))]", "[len(#)/2:len(#):len(#)]", "[:1:cap(#)]")
			text = x + strings.ReplaceAll(g.expand(bounds, nil), "#", x)
		}},
	)
	return text
}
