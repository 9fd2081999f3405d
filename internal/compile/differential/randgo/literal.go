package randgo

import (
	"fmt"
	"strings"
)

// constant returns a t that is made of constants.
func (g *generator) constant(t *typ) string {
	var text string
	switch t.kind {
	case boolean:
		text = pick(g, "true", "false")
	case integer:
		text = g.integerConstant(t)
	case float:
		text = pick(g, "0", "1", "-1", "0.5", "2.5", "-3.5", "0.1", "1.0/3", "16777217", "1e-40", "-1e30", "math.MaxFloat32", "math.Pi", "1e-50")
	case complexNumber:
		text = pick(g, "0", "1", "1i", "0.1-3i", "-2.5+1e30i", "1e-40+1e-40i")
	default:
		return g.composite(t, g.constant)
	}
	return t.name + "(" + text + ")"
}

// integerConstant favours the ends of t's range and powers of two.
func (g *generator) integerConstant(t *typ) string {
	spare := 64 - t.bits
	n := pick(g, 0, 1, 2, 3, 7, ^uint64(0), ^uint64(1), 1<<(t.bits-1), 1<<(t.bits-1)-1, 1<<g.IntN(t.bits), g.Uint64N(70), g.Uint64()) << spare
	if t.signed {
		return fmt.Sprint(int64(n) >> spare)
	}
	return fmt.Sprint(n >> spare)
}

func (g *generator) divisor(t *typ) string {
	for {
		if text := g.integerConstant(t); text != "0" {
			return text
		}
	}
}

// composite returns a literal of an array, slice or struct, whose parts part writes.
func (g *generator) composite(t *typ, part func(*typ) string) string {
	var parts []string
	positional := func(n int) func() {
		return func() {
			for range n {
				parts = append(parts, part(t.elem))
			}
		}
	}
	g.choose(
		form{"array literal", when(t.kind == array, 1), positional(t.length)},
		form{"slice literal", when(t.kind == slice, 1), positional(1 + g.IntN(4))},
		form{"literal with indices", when(t.sequence(), 1), func() {
			last := max(t.length-1, when(t.kind == slice, 3))
			parts = append(parts, fmt.Sprintf("%d: %s", last, part(t.elem)))
			if last > 1 {
				parts = append(parts, "0: "+part(t.elem), part(t.elem))
			}
		}},
		form{"struct literal", when(t.kind == structure, 1), func() {
			for _, f := range t.fields {
				parts = append(parts, part(f.typ))
			}
		}},
		form{"literal with field names", when(t.kind == structure, 2), func() {
			fields := t.parts()
			for _, i := range g.Perm(len(fields)) {
				if f := fields[i]; f.typ.refers() || g.IntN(3) > 0 {
					parts = append(parts, f.name+": "+part(f.typ))
				}
			}
		}},
	)
	return "(" + t.name + "{" + strings.Join(parts, ", ") + "})"
}
