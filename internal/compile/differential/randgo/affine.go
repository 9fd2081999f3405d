package randgo

import (
	"fmt"
	"strings"
)

// An affine writes a loop of the kind whose checks are hoisted. In its texts, # is the counter,
// which stays below ¤, which is at most 24; and @ is a slice of at least 29 elements.
type affine struct {
	*generator
	elem   *typ
	names  *strings.Replacer
	access string // a statement that uses the element %s
}

func (g *generator) affineLoop() {
	g.budget -= 2
	x, i, n, result := g.unique("x"), g.unique("i"), g.unique("n"), g.unique("result")
	a := affine{generator: g, elem: g.number(), names: strings.NewReplacer("#", "int("+i+")", "@", x, "¤", n)}
	resultType := a.elem
	g.choose(
		form{"loop that stores in an array", 1, func() {
			resultType = arrayOf(32, a.elem)
			g.line("var %s %s", result, resultType.name)
			g.line("%s := %s[%s:]", x, result, a.text("0", "3", "$I&3"))
			a.access = "%s " + pick(g, "=", "+=") + " " + pick(g, "@[#]", "@[#+1]", result+"[#]") + " + " + pick(g, "$Type(in[#&15])", "$T")
		}},
		form{"loop that reads a buffer", 1, func() {
			g.line("var %s %s", result, resultType.name)
			g.line("%s := in[:%s]", x, a.text("32", "29+$I&3"))
			a.access = result + pick(g, " += ", " = 3*"+result+" - ") + "$Type(%s)"
		}},
	)
	counter := basic(pick(g, "int", "int", "int", "int32", "uint8", "uint64"))
	g.line("%s := %s", n, a.text("int($I&15) + 9", "int($I&15) + 9", "int($I % 24)", "3", "16", "24"))
	g.line("for %s := %s(%s); %[1]s < %[2]s(max(%[4]s, 0)); %[1]s++ {", i, counter.name, a.text("0", "0", "1", "$I&3"), n)
	g.addReadOnly(i, counter)
	outer := g.straight
	g.straight = true
	for range 1 + g.IntN(2) {
		a.step()
	}
	g.straight, g.vars = outer, g.vars[:len(g.vars)-1]
	g.line("}")
	g.addReadOnly(result, resultType)
}

func (a affine) text(texts ...string) string {
	return a.expand(a.names.Replace(pick(a.generator, texts...)), a.elem)
}

// index returns an index that is in range unless a fuse is set, and often only just.
func (a affine) index() (index string) {
	with := func(texts ...string) func() { return func() { index = pick(a.generator, texts...) } }
	a.choose(
		form{"affine index", 4, with("#", "#+2", "¤-1-#", "23-#", "len(@)-¤+#", "#*(¤&1)", "#<<1-#")},
		form{"index that is not affine", 1, with("#/2", "#*#%7", "#^1")},
		form{"fault: affine index", when(a.fuses < len(fuses), 4),
			with("#+$fuse", "len(@)-¤+#+$fuse", "len(@)-¤+#+$fuse", "¤-1-#-$fuse", "#*(1+$fuse)", "#*4*$fuse", "28-#*(1+$fuse)")},
	)
	return index
}

// step writes a statement of the loop's body.
func (a affine) step() {
	// In each text, the element to use stands between « and ».
	with := func(texts ...string) func() {
		return func() {
			before, rest, _ := strings.Cut(pick(a.generator, texts...), "«")
			element, after, _ := strings.Cut(rest, "»")
			if element == "" {
				element = "@[" + a.index() + "]"
			}
			a.line("%s", a.text(before+fmt.Sprintf(a.access, element)+after))
		}
	}
	fused := a.fuses < len(fuses)
	a.choose(
		form{"unconditional access", 5, with("«»")},
		form{"access under a condition on data", 1, with("if $bool { «» }")},
		form{"access under a condition on the index", 1, with("if j := 3*# - 5; j >= 0 && j < len(@) { «@[j]» }")},
		form{"access under a fixed condition", 1, with("if ¤ < 12 { «@[#+17]» }", "if ¤ >= 12 { continue }; «@[2*#]»")},
		form{"access in a short inner loop", 1, with("for j := range 5 { «@[#+j]» }", "for j := 1; j < 3; j++ { «@[27-#-j]» }")},
		form{"slice that moves", 1, with("«@[#:#+3][2]»", "«@[#:][1]»")},
		form{"fault: under a fixed condition", when(fused, 1), with("if $fuse > 0 { «@[len(@)-¤+#+1]» }", "if $fuse <= 0 { continue }; «@[¤-2-#]»")},
		form{"fault: in a short inner loop", when(fused, 2), with("for j := range 6 { «@[len(@)-¤+#-5+j+$fuse]» }", "for j := range 5 { «@[#+4-j*(1+$fuse)]» }")},
		form{"fault: slice that moves", when(fused, 1), with("_ = @[#:cap(@)-¤+#+1+$fuse]; «@[#]»", "_ = @[¤-1-#-$fuse:]; «@[#]»")},
	)
}
