package randgo

import (
	"fmt"
	"slices"
	"strings"
)

// A target is a loop or switch that a jump can leave.
type target struct {
	label string // empty until a jump names it
	loop  bool
}

// breakable runs f, which writes a loop or a switch, and labels that if it must.
func (g *generator) breakable(loop bool, f func()) {
	t, first := &target{loop: loop}, len(g.lines)
	g.targets = append(g.targets, t)
	f()
	g.targets = g.targets[:len(g.targets)-1]
	if t.label != "" {
		g.lines = slices.Insert(g.lines, first, t.label+":\n")
	}
}

func (g *generator) jump() {
	t := pick(g, g.targets...)
	inLoop := slices.ContainsFunc(g.targets, func(t *target) bool { return t.loop })
	jump := func(keyword string, labelled bool) func() {
		return func() {
			if labelled {
				if t.label == "" {
					t.label = g.unique(pick(g, "outer", "done"))
				}
				keyword += " " + t.label
			}
			g.line("if %s { %s }", g.condition(), keyword)
		}
	}
	g.choose(
		form{"break", 1, jump("break", false)},
		form{"continue", when(inLoop, 1), jump("continue", false)},
		form{"labelled break", 1, jump("break", true)},
		form{"labelled continue", when(t.loop, 2), jump("continue", true)},
	)
}

// rounds writes a loop with the given header. enter begins its body, and adds its variables.
func (g *generator) rounds(header string, enter func()) {
	g.breakable(true, func() {
		g.line("%s {", header)
		g.round++
		g.nested++
		g.scope(func() {
			enter()
			g.statements()
		})
		g.nested--
		g.round--
		g.line("}")
	})
}

func (g *generator) loop() {
	t, i := g.someType(func(t *typ) bool { return t.kind == integer && !local(t) }), g.unique("i") // Go cannot range over N
	text := func(texts ...string) string { return g.expand(strings.ReplaceAll(pick(g, texts...), "#", i), t) }
	counted := func(texts ...string) func() {
		return func() { g.rounds(text(texts...), func() { g.addReadOnly(i, t) }) }
	}
	open := func(header, first string) func() {
		return func() {
			g.line("%s", text("# := $T & 3"))
			g.addReadOnly(i, t)
			g.rounds(text(header), func() { g.line("%s", text(first)) })
		}
	}
	g.choose(
		form{"range over an integer", 4, counted("for # := range $T % 6", "for # := range $Type(3)", "for # := range $Type(5)")},
		form{"counted for", 4, counted("for # := $T & 3; # < $T&7; #++", "for # := $Type(1); # < 4; #++", "for # := $T % 3; # < 5; #++")},
		form{"for at the ends of a type", 2, func() {
			lo := g.unique("lo")
			g.line("%s := %s", lo, g.operand(t))
			g.addReadOnly(lo, t)
			counted("for # := "+lo+"; # < "+lo+"+3; #++", "for # := "+lo+"; # != "+lo+"+2; #++")()
		}},
		form{"other for clause", 3, counted("for # := $T & 7; # > 0; #--", "for # := $Type(1); # <= $T&15; # *= 2", "for #, other := $Type(0), $T&7; # < other; #, other = #+1, other-1")},
		form{"address of a loop variable", 1, counted("for # := $T & 1; *(&#) < 3; #++")},
		form{"for with a condition", 1, open("for # < 5", "#++")},
		form{"for without a condition", 1, open("for", "if #++; # > 4 { break }")},
		form{"range that changes its variable", 1, func() { g.rounds(text("for # := range $T & 3"), func() { g.add(i, t) }) }},
		form{"range that assigns", when(g.has(t.is, writable), 2), func() {
			v := g.unique("v")
			g.line("%s := %s", v, g.value(t))
			g.add(v, t)
			g.rounds(text("for "+v+" = range $T & 3"), func() {})
		}},
		form{"range over elements", when(g.has((*typ).sequence, readable), 8), func() { g.rangeOverElements(i) }},
	)
}

func (g *generator) rangeOverElements(i string) {
	x, v := g.place((*typ).sequence, readable), g.unique("v")
	over := x.name
	if x.typ.kind == array && !x.readOnly && g.sometimes(3, "range over a pointer to an array") {
		over = "&" + over
	}
	g.rounds(fmt.Sprintf("for %s, %s := range %s", i, v, over), func() {
		g.addReadOnly(i, basic("int"))
		g.add(v, x.typ.elem)
	})
}
