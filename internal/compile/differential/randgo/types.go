package randgo

import (
	"fmt"
	"slices"
	"strings"
)

type kind uint8

const (
	boolean kind = iota
	integer
	float
	complexNumber
	array
	structure
	pointer
	slice
)

// A typ is a Go type. Two with the same name are identical.
type typ struct {
	kind     kind
	name     string
	bits     int // of a number; for a type parameter, those that all its arguments have
	signed   bool
	declared bool // it can be given methods
	elem     *typ
	length   int
	fields   []field
}

type field struct {
	name     string
	typ      *typ
	embedded bool
}

// basics lists the predeclared types.
var basics = []*typ{
	{kind: boolean, name: "bool"},
	{kind: integer, name: "int", bits: 64, signed: true}, {kind: integer, name: "uint", bits: 64},
	{kind: integer, name: "int8", bits: 8, signed: true}, {kind: integer, name: "uint8", bits: 8},
	{kind: integer, name: "int16", bits: 16, signed: true}, {kind: integer, name: "uint16", bits: 16},
	{kind: integer, name: "int32", bits: 32, signed: true}, {kind: integer, name: "uint32", bits: 32},
	{kind: integer, name: "int64", bits: 64, signed: true}, {kind: integer, name: "uint64", bits: 64},
	{kind: integer, name: "uintptr", bits: 64},
	{kind: float, name: "float32", bits: 32}, {kind: float, name: "float64", bits: 64},
	{kind: complexNumber, name: "complex64", bits: 64}, {kind: complexNumber, name: "complex128", bits: 128},
}

func basic(name string) *typ {
	return basics[slices.IndexFunc(basics, func(t *typ) bool { return t.name == name })]
}

func arrayOf(n int, elem *typ) *typ {
	return &typ{kind: array, name: fmt.Sprintf("[%d]%s", n, elem.name), elem: elem, length: n}
}
func pointerTo(elem *typ) *typ { return &typ{kind: pointer, name: "*" + elem.name, elem: elem} }
func sliceOf(elem *typ) *typ   { return &typ{kind: slice, name: "[]" + elem.name, elem: elem} }

func (t *typ) is(other *typ) bool { return t.name == other.name }
func (t *typ) scalar() bool       { return t.kind <= complexNumber }
func (t *typ) real() bool         { return t.kind == integer || t.kind == float }
func (t *typ) numeric() bool      { return t.real() || t.kind == complexNumber }
func (t *typ) sequence() bool     { return t.kind == slice || t.kind == array && t.length > 0 }
func (t *typ) refers() bool       { return t.holds(func(t *typ) bool { return t.kind >= pointer }) }
func (t *typ) plain() bool        { return !t.refers() }

// parts returns the fields of t that can be named or, without a name, its element.
func (t *typ) parts() []field {
	if t.sequence() || t.kind == pointer {
		return []field{{typ: t.elem}}
	}
	return slices.DeleteFunc(slices.Clone(t.fields), func(f field) bool { return f.name == "_" })
}

// holds reports whether t, or anything that can be reached from it, is wanted.
func (t *typ) holds(wanted func(*typ) bool) bool {
	return wanted(t) || slices.ContainsFunc(t.parts(), func(f field) bool { return f.typ.holds(wanted) })
}

// someType returns a wanted type. It prefers those of the variables in scope, so that they get used.
func (g *generator) someType(wanted func(*typ) bool) *typ {
	var near []*typ
	for _, v := range g.visible() {
		if v.typ != nil && wanted(v.typ) {
			near = append(near, v.typ)
		}
	}
	if len(near) > 0 && g.IntN(2) == 0 {
		return pick(g, near...)
	}
	t := pick(g, slices.DeleteFunc(slices.Concat(basics, g.types), func(t *typ) bool { return !wanted(t) })...)
	if slices.Contains(basics, t) {
		g.counts[t.name]++
	}
	return t
}

func (g *generator) ofKind(k kind) *typ { return g.someType(func(t *typ) bool { return t.kind == k }) }
func (g *generator) number() *typ       { return g.someType((*typ).real) }
func (g *generator) data() *typ         { return g.someType((*typ).plain) }

// reference returns a type that refers to memory, if possible to some that is in scope.
func (g *generator) reference() *typ {
	elem := g.data()
	if g.has((*typ).plain, writable) {
		elem = g.descend(pick(g, g.roots((*typ).plain, writable)...).typ)
	}
	switch g.IntN(5) {
	case 0:
		g.counts["struct of references"]++
		fields := []field{{name: "p", typ: pointerTo(elem)}, {name: "k", typ: basic("int8")}, {name: "s", typ: sliceOf(elem)}}
		return &typ{kind: structure, name: structText(fields), fields: fields}
	case 1, 2:
		return pointerTo(elem)
	default:
		return sliceOf(elem)
	}
}

// descend returns t or one of its parts, which is plain data.
func (g *generator) descend(t *typ) *typ {
	for t.refers() || len(t.parts()) > 0 && g.IntN(3) > 0 {
		t = pick(g, t.parts()...).typ
	}
	return t
}

// declareTypes gives a kernel its types, and returns that of its records.
func (g *generator) declareTypes() *typ {
	g.types, g.tables, g.body = nil, nil, body{}
	named := func(under typ) *typ {
		name := g.unique("T")
		g.declare("type %s %s", name, under.name)
		under.name, under.declared = name, true
		g.types = append(g.types, &under)
		return &under
	}
	for range 3 {
		g.counts["named scalar type"]++
		named(*pick(g, basics...))
	}
	for range 2 {
		g.types = append(g.types, arrayOf(1+g.IntN(5), pick(g, basics...)))
	}
	g.types = append(g.types, arrayOf(2, arrayOf(1+g.IntN(3), g.number())))
	named(*arrayOf(2+g.IntN(6), g.number()))
	g.inner = named(g.structType(nil))
	g.types = append(g.types, arrayOf(2, g.inner))
	return named(g.structType(g.inner))
}

// structType returns a struct with an odd layout, which holds inner unless that is nil.
func (g *generator) structType(inner *typ) typ {
	names := g.Perm(len(awkwardNames))
	fields := []field{{name: g.unique("f"), typ: g.number()}}
	if inner != nil {
		fields = append(fields, field{inner.name, inner, true})
		if !g.sometimes(2, "embedded field") {
			fields[1] = field{name: "inner", typ: inner}
		}
	}
	for i := range 1 + g.IntN(3) {
		f := field{name: awkwardNames[names[i]], typ: pick(g, basics...)}
		g.choose(
			form{"scalar field", 4, func() {}},
			form{"array field", 2, func() { f.typ = arrayOf(1+g.IntN(3), f.typ) }},
			form{"blank field", 1, func() { f.name = "_" }},
			form{"empty array field", 2, func() { f.typ = arrayOf(0, f.typ) }},
			form{"empty struct field", 1, func() { f.typ = &typ{kind: structure, name: "struct{}"} }},
		)
		fields = append(fields, f)
	}
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return typ{kind: structure, name: structText(fields), fields: fields}
}

func structText(fields []field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		if texts[i] = f.typ.name; !f.embedded {
			texts[i] = f.name + " " + f.typ.name
		}
	}
	return "struct{ " + strings.Join(texts, "; ") + " }"
}

func (g *generator) declareTables() {
	for _, t := range []*typ{arrayOf(3+g.IntN(9), g.number()), sliceOf(g.data()), g.types[len(g.types)-1]} {
		name := g.unique("table")
		g.declare("var %s = %s", name, g.constant(t))
		g.tables = append(g.tables, variable{name: name, typ: t, readOnly: true, table: true})
	}
}
