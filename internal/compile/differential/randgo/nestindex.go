package randgo

import "strings"

// position returns an int that is near the range of a buffer, if not in it.
func (n *nest) position() (text string) {
	with := func(texts ...string) func() { return func() { text = "(" + n.text(texts...) + ")" } }
	n.choose(
		form{"linear position", 8, with("$i", "$i", "$i + $v", "$i + 2", "$i + int(a.Shift)", "$v*int(a.M) + $i", "2*$i + 1", "a.N - $i + $v", "$i - 1", "$i*a.Step")},
		form{"gathered position", 6, with("int(at[$i])", "int(at[$i])", "int(at[$i+$v]) + $i", "int(at[at[$i]])", "int(uint8(at[$i]))", "int(at[$i] & 31)",
			"int(at[$i]) - $v + 70", "int(at[$i])*a.Step - int(a.M) + 9")},
		form{"position in a narrow type", 3, with("int(int32($v)*a.M + int32($i))", "int(int32($i) + int32(a.Shift))", "int(int8($i) + 100)", "int(uint8($i) - uint8(a.Shift))",
			"int(uint32($i) + uint32(a.M) - 1)", "int(int32($i) + int32(a.Far) - int32(a.Far&^7))")},
		form{"position that wraps on the way", 1, with("$i + a.Far - a.Far&^3", "($i + a.Far) & 63", "int(uint64($i+a.Far) % 50)")},
		form{"position that is not linear", 2, with("$i / 2", "$i ^ 1", "$i >> 1 << 2", "$i + offsets[$v&3]", "$i * $i % 11", "$v / a.Step")},
		form{"position from a method", 1, with("(&matrix{x, int(a.M)}).index($v, $i)")},
	)
	return text
}

// element writes a statement that uses an element of the slice s, which is # in it.
func (n *nest) element(s, statement string) {
	with := func(texts ...string) func() {
		return func() {
			before, rest, _ := strings.Cut(pick(n.generator, texts...), "«")
			index, after, _ := strings.Cut(rest, "»")
			n.write(strings.ReplaceAll(before+strings.ReplaceAll(statement, "#", "@["+index+"]")+after, "@", s))
		}
	}
	n.choose(
		form{"bare index", 10, with("«$e»")},
		form{"index clamped by min and max", 3, with("«min($e, len(@)-1)»", "«max($e-2, 0)»", "«min(max($e-1, 0), len(@)-1)»", "«max(min($e+1, $n-1), 0)»", "«min($e, len(@))»")},
		form{"index clamped by ifs", 3, with("«clamp($e-1, 0, len(@)-1)»", "«clamp($e, 0, $n)»", "«periodic($e-2, $n)»", "«periodic($e+1, len(@))»")},
		form{"index wrapped by %", 3, with("«$e%len(@)»", "«($e+a.N-1)%a.N»", "«($e+1)%$n»", "«($e-1)%$n»", "«uint($e)%uint(len(@))»", "«$e&(len(@)-1)»")},
		form{"index under a condition", 3, with("if j := $e - 1; j >= 0 && j < len(@) { «j» }", "if j := $e; j <= len(@) { «j» }", "if j := $e; uint(j) < uint(len(@)) { «j» }",
			"if j := $e; j > 0 && j < $n { «j-1» }", "if j := $e; j != 0 { «j-1» }", "if j := $e; !(j < 1 || j >= len(@)) { «j+1» }", "if a.Flag { «$e» }",
			"{ ok := a.Flag; if $i >= $n { ok = !ok }; if ok { «$e» } }")},
		form{"index after a check of its own", 1, with("{ j := $e; _ = @[j+1]; «j» }", "{ j := $e; _ = @[j:]; «j» }", "{ j := $e; _ = at[j]; «j» }")},
	)
}

func (n *nest) load() {
	n.element(n.text("$s"), pick(n.generator, "h = 31*h + uint64(#)", "h = 31*h + uint64(#)", "h += uint64(#)", "h = uint64(float32(h&1023)*0.7 + float32(#&0xffff))"))
}

func (n *nest) store() {
	n.element(pick(n.generator, n.writable...), pick(n.generator, "# = int32(h & 63)", "# = int32(h & 7)", "#++", "#--", "device.AtomicAdd(&#, 1)"))
}
