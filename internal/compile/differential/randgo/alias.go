package randgo

import (
	"fmt"
	"strings"
)

// aliases assigns between two pointers to arrays that share some elements, and that get to the
// assignment by one of several ways.
func (g *generator) aliases() {
	elem, n := g.number(), 2+g.IntN(18)
	all := g.unique("all")
	g.line("var %s [%d]%s", all, n+3, elem.name)
	g.line("for k := range %s {", all)
	g.line("%s[k] = %s(in[k%%%d])", all, elem.name, window)
	g.line("}")

	view := func() string { return fmt.Sprintf("(*#)(%s[in[%d]&3:])", all, g.IntN(window)) }
	names := strings.NewReplacer("#", arrayOf(n, elem).name)
	with := func(text string) func() {
		return func() { g.line("%s", names.Replace(fmt.Sprintf(text, view(), view()))) }
	}
	g.choose(
		form{"aliases in variables", 1, with("{ p, q := %s, %s; *p = *q; *p, *q = *q, *p }")},
		form{"aliases in fields", 1, with("{ var w struct{ p, q *# }; w.p, w.q = %s, %s; v := w; *v.p = *v.q }")},
		form{"aliases in an array", 1, with("{ var w [2]*#; w[0], w[1] = %s, %s; func(v [2]*#) { *v[0] = *v[1] }(w) }")},
		form{"aliases from an earlier round", 1, with("{ p, q := new(#), new(#); for range 2 { *p = *q; p, q = %s, %s } }")},
		form{"aliases with a copy between", 1, with("{ var c #; c = *%s; *%s = c }")},
	)
	g.add(all, arrayOf(n+3, elem))
}
