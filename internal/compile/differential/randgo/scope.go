package randgo

import (
	"fmt"
	"slices"
	"strings"
)

// A body is the state of the function or function literal that is being written.
type body struct {
	lines  []string
	indent int

	vars   []variable
	opened int // vars from here on are in the innermost scope
	frozen int // vars before this are captured, and may not be changed
	round  int // the loops and function literals around this place
	nested int // the statements and functions around it

	targets  []*target
	function *function // nil in the program itself
	inKernel bool      // t is in scope
	straight bool      // expressions may not hold calls or indices that depend on data
	depth    int       // of the expression being written
}

// A variable holds a typ or else a function.
type variable struct {
	name     string
	typ      *typ
	function *function
	round    int // whatever it points to was made in this round or an outer one
	readOnly bool
	table    bool
}

// line writes a line, which may begin by closing a brace and end by opening one.
func (g *generator) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	g.indent -= when(strings.HasPrefix(text, "}"), 1)
	g.lines = append(g.lines, strings.Repeat("\t", g.indent)+text+"\n")
	g.indent += when(strings.HasSuffix(text, "{"), 1)
}

func (g *generator) text() string { return strings.Join(g.lines, "") }

// scope runs f, and then observes the variables that it has declared.
func (g *generator) scope(f func()) {
	outer := g.opened
	g.opened = len(g.vars)
	f()
	g.observeScope()
	g.vars, g.opened = g.vars[:g.opened], outer
}

func (g *generator) observeScope() {
	for _, v := range g.vars[g.opened:] {
		if v.typ == nil || !v.typ.holds((*typ).scalar) {
			g.line("_ = %s", v.name)
		} else {
			g.observe(v.name, v.typ)
		}
	}
}

var observers = map[kind]string{boolean: "probe.Bool", integer: "probe.Int", float: "probe.Float", complexNumber: "probe.Complex"}

// observe writes statements that show x, a t, to the hash. Each item shows one element of an array
// or slice: a loop over all would double the C compiler's work.
func (g *generator) observe(x string, t *typ) {
	switch {
	case t.scalar():
		g.line("%s(h, %s)", observers[t.kind], x)
	case !t.holds((*typ).scalar):
	case t.kind == pointer:
		g.observe("(*"+x+")", t.elem)
	case t.kind == structure:
		for _, f := range t.parts() {
			g.observe(x+"."+f.name, f.typ)
		}
	default:
		g.line("{")
		g.line("each := %s[uint32(in[%d]*0x9e3779b97f4a7c15>>40)%%uint32(len(%[1]s))]", x, g.IntN(window))
		g.observe("each", t.elem)
		g.line("}")
	}
}

// awkwardNames mean something in C, C++, CUDA or the code that surigen writes.
var awkwardNames = strings.Fields(`auto char class double extern long namespace register restrict short signed sizeof
	static template this typedef union unsigned void volatile while and not asm linux errno NULL M_PI threadIdx warpSize
	__shared__ _Bool args at data padding done result i64 ADD CHECK suri_state suri_block sqrt kernel0 größe 数`)

// newName returns a name for a variable that is about to be declared, unlike those in taken.
func (g *generator) newName(taken ...string) string {
	name := g.unique("v")
	shadowed := slices.DeleteFunc(slices.Clone(g.vars[:g.opened]), func(v variable) bool {
		return v.typ == nil || v.readOnly || strings.Contains(v.name, "[")
	})
	switch {
	case len(shadowed) > 0 && g.sometimes(4, "shadowing"):
		name = pick(g, shadowed...).name
	case g.sometimes(3, "C keyword as a name"):
		name = pick(g, awkwardNames...)
	}
	for i, v := range g.vars {
		if v.name == name && (i >= g.opened || v.typ.refers()) { // a reference may be the only source of its type
			return g.unique("v")
		}
	}
	if slices.Contains(taken, name) {
		return g.unique("v")
	}
	return name
}

func (g *generator) add(name string, t *typ) {
	g.vars = append(g.vars, variable{name: name, typ: t, round: g.round})
}

func (g *generator) addReadOnly(name string, t *typ) {
	g.vars = append(g.vars, variable{name: name, typ: t, round: g.round, readOnly: true})
}

// visible returns the local variables that are not shadowed.
func (g *generator) visible() (list []variable) {
	for i, v := range g.vars {
		if !slices.ContainsFunc(g.vars[i+1:], func(inner variable) bool { return inner.name == v.name }) {
			v.readOnly = v.readOnly || i < g.frozen
			list = append(list, v)
		}
	}
	return list
}

// An access says which variables will do.
type access func(variable) bool

func readable(variable) bool   { return true }
func writable(v variable) bool { return !v.readOnly }

// lasting accepts the variables to which something made in the given round may point.
func lasting(round int) access {
	return func(v variable) bool { return !v.readOnly && v.round <= round }
}

// roots returns the variables from which a wanted type can be reached.
func (g *generator) roots(wanted func(*typ) bool, ok access) []variable {
	all := g.visible()
	if g.serial%3 == 0 { // or tables would crowd out the rest
		all = append(all, g.tables...)
	}
	return slices.DeleteFunc(all, func(v variable) bool { return v.typ == nil || !ok(v) || !v.typ.holds(wanted) })
}

func (g *generator) has(wanted func(*typ) bool, ok access) bool { return len(g.roots(wanted, ok)) > 0 }

// place returns a variable, or something reached from one, of a wanted type. There must be one.
// The variable in the result has the place's text and type.
func (g *generator) place(wanted func(*typ) bool, ok access) variable {
	v := pick(g, g.roots(wanted, ok)...)
	g.counts["table"] += when(v.table, 1)
	for {
		ways := slices.DeleteFunc(v.typ.parts(), func(f field) bool { return !f.typ.holds(wanted) })
		if len(ways) == 0 || wanted(v.typ) && g.IntN(3) == 0 {
			return v
		}
		next := pick(g, ways...)
		switch {
		case v.typ.kind == structure:
			v.name += "." + next.name
		case v.typ.kind != pointer:
			v.name += "[" + g.index(v) + "]"
		case next.typ.kind != structure || wanted(next.typ) || !g.sometimes(2, "field through a pointer"):
			v.name = "(*" + v.name + ")"
		}
		v.typ = next.typ
	}
}

// index returns an index into the array or slice x.
func (g *generator) index(x variable) (text string) {
	n := fmt.Sprint(x.typ.length)
	if x.typ.kind == slice {
		n = "len(" + x.name + ")"
	}
	as := func(template string) func() {
		return func() { text = g.expand(strings.ReplaceAll(template, "#", n), nil) }
	}
	free := !g.straight && g.depth < maxDepth
	g.choose(
		form{"constant index", 3, as(fmt.Sprint(g.IntN(max(1, x.typ.length))))},
		form{"last index", 1, as("#-1")},
		form{"computed index", when(free, 3), as(pick(g, "uint8($I)%uint8(#)", "uint64($I)%uint64(#)", "int16($I&63)%int16(#)"))},
		form{"fault: index", when(free && g.fuses < len(fuses), 2), as("int($I&63)%(#)+$fuse")},
	)
	return text
}
