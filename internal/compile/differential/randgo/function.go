package randgo

import (
	"fmt"
	"slices"
	"strings"
)

// A function is a helper, a method or a function literal. A pure one takes plain data, and changes
// nothing outside it but the hash, so it may be called in an expression.
type function struct {
	name            string
	receiver        *typ
	params, results []*typ
	pure            bool
	literal         bool
	generic         *typ // its type parameter, of which all its parameters and its result are
	named           bool // its results have names
	round           int  // that of its parameters
}

const (
	helperParams = "h *probe.Hash, fuse probe.Fuses, in []uint64"
	helperArgs   = "h, fuse, in"
)

// signature returns a function with random parameters and, unless some are given, results.
func (g *generator) signature(pure bool, results ...*typ) *function {
	f := &function{name: g.unique("fn"), pure: pure, results: results}
	for range g.IntN(3) {
		f.params = append(f.params, g.data())
	}
	if !pure {
		f.params = append(f.params, g.reference())
		for range g.IntN(3) {
			f.results = append(f.results, g.data())
		}
	}
	return f
}

// define writes f's parameters, results and body, after the given text.
func (g *generator) define(f *function, opening, closing string) {
	outer := g.body
	g.opened, g.targets, g.function, g.depth = len(g.vars), nil, f, 0
	g.round++
	g.nested++
	f.round = g.round
	if f.pure {
		g.frozen = len(g.vars)
	}
	if f.receiver != nil {
		g.add("self", f.receiver)
	}
	list := func(types []*typ, named bool, texts ...string) string {
		for _, t := range types {
			name := ""
			if named {
				name = g.newName()
				g.add(name, t)
			}
			texts = append(texts, strings.TrimSpace(name+" "+t.name))
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	var common []string
	if !f.literal {
		common = []string{helperParams}
	}
	f.named = len(f.results) > 0 && !slices.ContainsFunc(f.results, (*typ).refers) && g.sometimes(3, "named results")
	g.line("%s%s %s {", opening, list(f.params, true, common...), list(f.results, f.named))
	g.statements()
	g.observeScope()
	g.returnStatement(true)
	g.line("%s", closing)
	outer.lines = g.lines
	g.body = outer
}

// returnStatement leaves the current function. At the top of that, no result's name is shadowed.
func (g *generator) returnStatement(top bool) {
	if top && g.function.named && g.sometimes(2, "bare return") {
		g.line("return")
		return
	}
	var values []string
	for _, t := range g.function.results {
		if t.refers() {
			values = append(values, g.referenceValue(t, g.function.round))
		} else {
			values = append(values, g.operand(t))
		}
	}
	g.line("return %s", strings.Join(values, ", "))
}

// declareHelper writes f at the top level.
func (g *generator) declareHelper(f *function) *function {
	outer := g.body
	g.body = body{nested: g.nested + 1}
	opening := "func " + f.name
	switch {
	case f.receiver != nil:
		opening = fmt.Sprintf("func (self %s) %s", f.receiver.name, f.name)
	case f.generic != nil:
		opening += map[kind]string{integer: "[N device.Integer]", float: "[N device.Float]"}[f.generic.kind]
	}
	g.define(f, opening, "}")
	g.declare("%s", strings.TrimSpace(g.text()))
	g.body, g.helpers = outer, append(g.helpers, f)
	return f
}

// local reports whether t is made of a type parameter, which no other function can name.
func local(t *typ) bool {
	return t.holds(func(t *typ) bool { return t.name == "N" })
}

func (f *function) declarable() bool {
	return !slices.ContainsFunc(slices.Concat(f.params, f.results), local)
}

// callable returns the wanted functions that have been written and are in scope.
func (g *generator) callable(wanted func(*function) bool) (list []*function) {
	for _, f := range g.helpers {
		if f.generic == nil && wanted(f) {
			list = append(list, f)
		}
	}
	for _, v := range g.visible() {
		if f := v.function; f != nil && (f.pure || !v.readOnly) && wanted(f) {
			list = append(list, f)
		}
	}
	return list
}

func (g *generator) call(f *function) string {
	callee := f.name
	var args []string
	if !f.literal {
		args = []string{helperArgs}
	}
	if t := f.receiver; t != nil {
		g.choose(
			form{"method call", 3, func() { callee = g.receiver(t) + "." + callee }},
			form{"method expression", 1, func() { callee, args = "("+t.name+")."+callee, []string{g.value(t), helperArgs} }},
		)
	}
	for _, t := range f.params {
		args = append(args, g.operand(t))
	}
	return callee + "(" + strings.Join(args, ", ") + ")"
}

// receiver returns something that has the methods of t, perhaps by way of an address or a field.
func (g *generator) receiver(t *typ) (text string) {
	base, ok := t, readable
	if t.kind == pointer {
		base, ok = t.elem, writable
	}
	embeds := func(outer *typ) bool {
		return slices.ContainsFunc(outer.fields, func(f field) bool { return f.embedded && f.typ.is(base) })
	}
	g.choose(
		form{"receiver", 1, func() { text = g.value(t) }},
		form{"receiver's address taken", when(t != base && g.has(base.is, ok), 3), func() { text = g.place(base.is, ok).name }},
		form{"promoted method", when(g.has(embeds, ok), 6), func() { text = g.place(embeds, ok).name }},
	)
	return text
}

// withMethods returns a type that can be given a method; often the one that the records may embed.
func (g *generator) withMethods() *typ {
	return pick(g, g.inner, g.someType(func(t *typ) bool { return t.declared }))
}

// pureCall returns a call that gives a t.
func (g *generator) pureCall(t *typ) (text string) {
	known := g.callable(func(f *function) bool { return f.pure && f.results[0].is(t) })
	f := g.signature(true, t)
	room := g.budget > 0 && g.nested < maxNesting
	g.choose(
		form{"variable", 1, func() { text = g.leaf(t) }},
		form{"repeated call", when(len(known) > 0, 20), func() { text = g.call(pick(g, known...)) }},
		form{"helper", when(room && f.declarable(), 4), func() { text = g.call(g.declareHelper(f)) }},
		form{"value method", when(room && f.declarable(), 4), func() {
			f.receiver = g.withMethods()
			text = g.call(g.declareHelper(f))
		}},
		form{"generic helper", when(room && t.real(), 10), func() {
			f.generic = &typ{kind: t.kind, name: "N", bits: 7}
			f.params, f.results = []*typ{f.generic, f.generic}, []*typ{f.generic}
			text = g.expand(g.declareHelper(f).name+pick(g, "", "[$Type]")+"("+helperArgs+", $T, $O)", t)
		}},
	)
	return text
}

// shortLiteral returns a t from a function literal of one line.
func (g *generator) shortLiteral(t *typ) string {
	name := g.unique("v")
	g.addReadOnly(name, t)
	literal := fmt.Sprintf("func(%s %s) %[2]s { return %s }", name, t.name, g.value(t))
	g.vars = g.vars[:len(g.vars)-1]
	return fmt.Sprintf(pick(g, "%[2]s(%[1]s)", "probe.Twice(%s, %s)"), g.value(t), literal)
}

// closure declares a variable that holds a function literal, and calls it.
func (g *generator) closure() {
	f := g.signature(false)
	if g.IntN(3) == 0 {
		f = g.signature(true, g.data())
	}
	f.literal = true
	g.define(f, f.name+" := func", "}")
	g.vars = append(g.vars, variable{name: f.name, function: f})
	g.statement()
	g.keepResults(f)
}

// callback passes a function literal to a helper that calls it in a loop.
func (g *generator) callback() {
	f := &function{literal: true, params: []*typ{basic("int")}, results: []*typ{basic("bool")}}
	g.define(f, g.expand("probe.Each(int($I&3), func", nil), "})")
}

// impureCall writes a call that may write through its arguments.
func (g *generator) impureCall() {
	known := g.callable(func(f *function) bool { return !f.pure })
	f := g.signature(false)
	room := g.nested < maxNesting && f.declarable()
	if len(known) == 0 && !room {
		g.declaration()
		return
	}
	g.choose(
		form{"repeated call", when(len(known) > 0, 2), func() { f = pick(g, known...) }},
		form{"helper that writes through a pointer", when(room, 1), func() { g.declareHelper(f) }},
		form{"helper that returns a reference", when(room, 1), func() {
			f.results = append(f.results, f.params[len(f.params)-1])
			g.declareHelper(f)
		}},
		form{"pointer method", when(room, 2), func() {
			f.receiver, f.params = pointerTo(g.withMethods()), f.params[:len(f.params)-1]
			g.declareHelper(f)
		}},
	)
	g.keepResults(f)
}

// keepResults calls f, and declares variables for what it returns.
func (g *generator) keepResults(f *function) {
	g.counts["several results"] += when(len(f.results) > 1, 1)
	if call := g.call(f); len(f.results) > 0 {
		g.variables("%s := %s", f.results, call)
	} else {
		g.line("%s", call)
	}
}
