package randgo

import (
	"fmt"
	"strings"
)

// maxNesting bounds the statements and functions around a statement.
const maxNesting = 4

// statements writes a few statements, in the current scope.
func (g *generator) statements() {
	g.statement()
	for n := g.IntN(3); n > 0 && g.budget > 0; n-- {
		g.statement()
	}
}

// block writes a few statements, in a scope of their own.
func (g *generator) block() {
	g.nested++
	g.scope(g.statements)
	g.nested--
}

func (g *generator) statement() {
	g.budget--
	room := g.budget > 0 && g.nested < maxNesting
	canWrite, fused := g.has((*typ).numeric, writable), g.fuses < len(fuses)
	g.choose(
		form{"declaration", 10 + when(len(g.vars) < 5 && g.nested == 0, 30), g.declaration},
		form{"reference variable", 6, func() {
			t := g.reference()
			g.variables("%s := %s", []*typ{t}, g.value(t))
		}},
		form{"assignment", when(canWrite, 8), func() { g.assignment(1) }},
		form{"tuple assignment", when(canWrite, 5), func() { g.assignment(2 + g.IntN(2)) }},
		form{"swap", when(canWrite, 2), g.swap},
		form{"update", when(canWrite, 10), g.update},
		form{"if", when(room, 7), g.ifStatement},
		form{"switch", when(room, 4), g.switchStatement},
		form{"loop", when(room, 10), g.loop},
		form{"loop with affine indices", when(g.budget > 0, 4), g.affineLoop},
		form{"jump", when(len(g.targets) > 0, 12), g.jump},
		form{"early return", when(g.function != nil, 5), func() {
			g.line("if %s {", g.condition())
			g.returnStatement(false)
			g.line("}")
		}},
		form{"block", when(room, 1), func() {
			g.line("{")
			g.block()
			g.line("}")
		}},
		form{"call statement", 4, g.impureCall},
		form{"closure", when(room, 2), g.closure},
		form{"function literal as an argument", when(room, 1), g.callback},
		form{"statement on a slice", when(g.has((*typ).sequence, writable), 5), g.sliceStatement},
		form{"pointers to arrays that alias", 1, g.aliases},
		form{"fault", when(fused, 2), g.fault},
	)
}

func (g *generator) condition() string { return g.value(basic("bool")) }

// variables writes a line that declares variables of the given types. format takes their names
// and then rest.
func (g *generator) variables(format string, types []*typ, rest string) {
	var names []string
	for range types {
		names = append(names, g.newName(names...))
	}
	g.line(format, strings.Join(names, ", "), rest)
	for i, t := range types {
		g.add(names[i], t)
	}
}

func (g *generator) declaration() {
	t := g.data()
	one := []*typ{t}
	g.choose(
		form{"short declaration", 6, func() { g.variables("%s := %s", one, g.value(t)) }},
		form{"variable with a constant value", 2, func() { g.variables("var %s = %s", one, g.constant(t)) }},
		form{"zero value", 1, func() { g.variables("var %s %s", one, t.name) }},
		form{"several declarations", 2, func() {
			other := g.data()
			g.variables("%s := %s", []*typ{t, other}, g.value(t)+", "+g.operand(other))
		}},
		form{"redeclaration", 1, func() {
			g.variables("var %s = %s", one, g.value(t))
			old := g.vars[len(g.vars)-1].name
			g.variables(old+", %s := %s", one, g.value(t)+", "+old)
		}},
		form{"named constant", when(t.scalar() && !local(t), 1), func() {
			name := g.unique("c")
			g.line("const %s = %s", name, g.constant(t))
			g.variables("%s := %s", one, name)
		}},
	)
}

func anything(*typ) bool { return true }

// assignable returns a value that the place dst may be given.
func (g *generator) assignable(dst variable) string {
	if dst.typ.refers() {
		return g.referenceValue(dst.typ, dst.round)
	}
	g.counts["copy of an array or struct"] += when(!dst.typ.scalar(), 1)
	return g.operand(dst.typ)
}

func (g *generator) assignment(n int) {
	var lhs, rhs []string
	for range n {
		dst := g.place(anything, writable)
		if n > 1 && g.sometimes(8, "blank assignment") {
			dst.name = "_"
		}
		lhs, rhs = append(lhs, dst.name), append(rhs, g.assignable(dst))
	}
	g.line("%s = %s", strings.Join(lhs, ", "), strings.Join(rhs, ", "))
}

func (g *generator) swap() {
	a := g.place((*typ).plain, writable)
	b := g.place(a.typ.is, writable)
	g.line("%s, %s = %[2]s, %[1]s", a.name, b.name)
}

func (g *generator) update() {
	dst := g.place((*typ).numeric, writable)
	with := func(texts ...string) func() {
		return func() { g.line("%s%s", dst.name, g.expand(pick(g, texts...), dst.typ)) }
	}
	g.choose(
		form{"increment and decrement", 1, with("++", "--")},
		form{"arithmetic assignment", 4, with(" += $O", " -= $T", " *= $O")},
		form{"arithmetic assignment", when(dst.typ.kind == float, 1), with(" /= $O")},
		form{"integer assignment", when(dst.typ.kind == integer, 4),
			with(" /= $D", " %= $T | 1", " &= $O", " |= $O", " ^= $T", " &^= $O", " <<= $count", " >>= uint8($I)")},
	)
}

func (g *generator) ifStatement() {
	opened := g.opened
	g.opened = len(g.vars)
	if t := g.number(); g.sometimes(4, "if with a statement") {
		name, value := g.newName(), g.value(t)
		g.add(name, t)
		g.line("if %s := %s; %[1]s < %[3]s {", name, value, g.operand(t))
	} else {
		g.line("if %s {", g.condition())
	}
	g.block()
	if g.sometimes(5, "else if") {
		g.line("} else if %s {", g.condition())
		g.block()
	}
	if g.sometimes(3, "else") {
		g.line("} else {")
		g.block()
	}
	g.line("}")
	g.vars, g.opened = g.vars[:g.opened], opened
}

func (g *generator) switchStatement() {
	t := g.ofKind(integer)
	var test func(i int) string
	g.breakable(false, func() {
		g.choose(
			form{"switch on constants", 2, func() {
				g.line("%s", g.expand(pick(g, "switch $T % 5 {", "switch tag := $T; tag & 3 {"), t))
				test = func(i int) string { return fmt.Sprintf(pick(g, "%[1]d", "%d, %d"), i, i+4) }
			}},
			form{"switch on values", 1, func() {
				t = g.data()
				g.line("switch %s {", g.value(t))
				test = func(int) string { return g.expand(pick(g, "$T", "$T, $T"), t) }
			}},
			form{"switch without a tag", 1, func() {
				g.line("switch {")
				test = func(int) string { return g.condition() }
			}},
		)
		clauses, otherwise := 2+g.IntN(2), g.IntN(4)
		for i := range clauses {
			if i == otherwise {
				g.line("default:")
			} else {
				g.line("case %s:", test(i))
			}
			g.block()
			if i+1 < clauses && g.sometimes(4, "fallthrough") {
				g.line("fallthrough")
			}
		}
		g.line("}")
	})
}

// sliceStatement uses an array or slice x, as a whole.
func (g *generator) sliceStatement() {
	x := g.place((*typ).sequence, writable)
	s := g.unique("s")
	g.line("%s := %s[:]", s, x.name)
	g.vars = append(g.vars, variable{name: s, typ: sliceOf(x.typ.elem), round: g.round})
	with := func(texts ...string) func() {
		return func() {
			text := strings.NewReplacer("#", s, "@", x.typ.elem.name).Replace(pick(g, texts...))
			g.line("%s", g.expand(text, sliceOf(x.typ.elem)))
		}
	}
	fused := g.fuses < len(fuses)
	g.choose(
		form{"copy", 4, with("probe.Int(h, copy(#, $T))", "copy(#[1:], #)", "copy(#, #[len(#)/2:])")},
		form{"clear", 2, with("clear(#[len(#)/2:])", "clear(#[:1])")},
		form{"slice to array", 2, with("if len(#) > 2 { *(*[2]@)(#[1:]) = [2]@(#) }", "if len(#) > 4 { *(*[4]@)(#[1:]) = *(*[4]@)(#) }")},
		form{"fault: slice bounds", when(fused, 2), with("probe.Int(h, len(#[:cap(#)+$fuse]))", "probe.Int(h, cap(#[len(#)+$fuse:]))",
			"probe.Int(h, cap(#[1:1:1+$fuse]))", "probe.Int(h, len(#[$fuse:1:1]))")},
		form{"fault: slice to array", when(fused, 1), with("_ = [1]@(#[:^$fuse&1])")},
	)
}

func (g *generator) fault() {
	g.choose(
		form{"fault: nil pointer", 2, func() {
			t, p := g.number(), g.unique("p")
			g.line("%s", g.expand(p+" := probe.Choose($fuse == 0, new($T), nil)", t))
			g.observe("*"+p, t)
		}},
		form{"fault: panic", 1, func() { g.line("%s", g.expand(`if $fuse != 0 && $bool { panic("a fuse") }`, nil)) }},
		form{"fault: device.Fail", when(g.inKernel, 2), func() {
			g.line("%s", g.expand("if $fuse != 0 { device.Fail(t, probe.ErrFuse, $int, $int) }", nil))
		}},
	)
}
