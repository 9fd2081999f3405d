package randgo

import (
	"fmt"
	"slices"
	"strings"
)

// A course is how a counter moves between two values of its type.
type course struct {
	name, typ    string
	lo, hi, step string
	down         bool
	op           string // by which the counter is compared with its bound, were it to count up
	tame         bool   // the loop soon ends, whatever the arguments
}

var counterTypes = strings.Fields("int int int int int int32 int32 int64 uint uint64 uint32 int16 uint16 int8 uint8")

// limits returns the least and the greatest value of c's type.
func (c course) limits() (least, greatest string) {
	bits := strings.TrimLeft(c.typ, "uint")
	if bits == "" {
		bits = "64"
	}
	if c.typ[0] == 'u' {
		return "0", "(1<<" + bits + " - 1)"
	}
	return "(-1 << (" + bits + " - 1))", "(1<<(" + bits + "-1) - 1)"
}

// course chooses one, and declares what it needs.
func (n *nest) course() course {
	c := course{name: n.unique("i"), typ: pick(n.generator, counterTypes...), step: "1", op: "<", tame: true}
	value := func(texts ...string) string { return c.typ + "(" + n.text(texts...) + ")" }
	c.lo, c.hi = value("0", "0", "0", "1", "a.M", "$i & 3"), value("$n", "$n", "$n", "$n + 1")
	least, greatest := c.limits()
	n.choose(
		form{"bounds from arguments", 6, func() {}},
		form{"bound from a length", 1, func() { c.hi, c.tame = value("len($s)", "len($s) - 1", "min(len($s), 50)"), false }},
		form{"bound from memory", 4, func() { c.hi = value("$s[$i] & 63", "$s[0] & 31", "at[at[0]&3] & 63", "probe.Same($s[1]) & 63") }},
		form{"bounds from memory", 2, func() { c.lo, c.hi, c.tame = value("at[$i]"), value("at[$i+1]", "at[$i+1] + 20"), false }},
		form{"bound behind a pointer", 2, func() {
			bound := n.unique("bound")
			n.line("%s := []%s{%s}", bound, c.typ, c.hi)
			c.hi = bound + "[0]"
		}},
		form{"bounds at the top of a type", 2, func() {
			c.lo, c.hi, c.tame = greatest+" - "+value("a.N"), greatest+" - "+value("a.M & 3", "a.Shift", "0"), false
		}},
		form{"bounds at the bottom of a type", 2, func() {
			c.lo, c.hi, c.tame = least+" + "+value("a.M & 3", "a.Shift", "0"), least+" + "+value("a.N"), false
		}},
		form{"bounds that move together", 3, func() {
			middle := value("$i", "$i + 1", "a.Far")
			c.lo, c.hi, c.tame = middle+" - 1", middle+" + 2", false
		}},
		form{"bounds anywhere", 2, func() { c.lo, c.hi, c.tame = value("a.Far"), value("a.Far + a.N"), false }},
	)
	n.choose(
		form{"step of one", 5, func() {}},
		form{"constant step", 3, func() { c.step = pick(n.generator, "2", "3", "4") }},
		form{"step from an argument", 2, func() { c.step, c.tame = value("a.Step"), false }},
	)
	n.choose(
		form{"strict comparison", 4, func() {}},
		form{"inclusive comparison", 4, func() { c.op = "<=" }},
		form{"comparison by !=", 1, func() { c.op, c.tame = "!=", false }},
	)
	if c.down = n.sometimes(3, "loop that counts down"); c.down && c.typ[0] == 'u' {
		c.tame = c.tame && c.op == "<" && c.step == "1"
	}
	return c
}

// clauses returns the three parts of a for statement.
func (n *nest) clauses(c course) (init, cond, post string) {
	start, small, large, sign := c.lo, c.name, c.hi, "+"
	if c.down {
		start, small, large, sign = c.hi, c.lo, c.name, "-"
	}
	mirrored := strings.ReplaceAll(c.op, "<", ">")
	negated := map[string]string{"<": ">=", "<=": ">", "!=": "=="}[c.op]
	cond = fmt.Sprintf(pick(n.generator, "%[1]s %[3]s %[2]s", "%[1]s %[3]s %[2]s", "%[2]s %[4]s %[1]s", "!(%[1]s %[5]s %[2]s)"), small, large, c.op, mirrored, negated)
	if post = c.name + " " + sign + "= " + c.step; c.step == "1" && n.IntN(4) > 0 {
		post = c.name + sign + sign
	}
	return c.name + " := " + start, cond, post
}

// loop writes a loop, and then uses what that has left.
func (n *nest) loop() {
	best := ""
	if n.sometimes(6, "index remembered from a round") {
		best = n.unique("best")
		n.write(best+" := 0", best+" := -1")
	}
	body := func(counter string, skips bool, last ...string) {
		outer := *n
		n.counters, n.loops, n.skips = append(slices.Clip(n.counters), counter), n.loops+1, skips
		n.line("_ = %s", counter)
		n.work()
		if best != "" {
			n.write("if h&3 == 0 { " + best + " = " + pick(n.generator, "$i", "$i + 1", best+" + 1") + " }")
		}
		for _, line := range last {
			n.line("%s", line)
		}
		n.line("}")
		*n = outer
	}
	i := n.unique("i")
	n.choose(
		form{"loop with a counter", 16, func() { n.counted(body) }},
		form{"loop over a count", 2, func() {
			n.write("for "+i+" := range $n {", "for "+i+" := range a.M {", "for "+i+" := range at[$i] & 63 {")
			body("int("+i+")", true)
		}},
		form{"loop over a sub-slice", 2, func() {
			n.write("for " + i + ", v := range " + pick(n.generator, "$s[$i : $i+$n]", "$s[:$n]", "(matrix{at, a.N}).row($i & 7)") + " {")
			n.write("h = 31*h + uint64(v)", "h = 31*h + uint64(x[v])")
			body(i, true)
		}},
		form{"loop that halves", 1, func() {
			n.write("for " + i + " := $n; " + i + " > 0; " + i + pick(n.generator, " /= 2 {", " >>= 1 {"))
			body(i, true)
		}},
	)
	if best != "" {
		n.write("h = 31*h + uint64($s[" + best + "])")
	}
}

// counted writes a loop that follows a course. body writes its rounds, and closes it.
func (n *nest) counted(body func(counter string, skips bool, last ...string)) {
	c := n.course()
	init, cond, post := n.clauses(c)
	counter := "int(" + c.name + ")"
	if strings.ContainsAny(c.lo, "<") || strings.Contains(c.lo, "Far") {
		counter = "int(" + c.name + " - (" + c.lo + "))"
	}
	var last []string
	if strings.HasPrefix(c.hi, "bound") && n.IntN(2) == 0 {
		last = []string{"if h&7 == 0 { " + c.hi + " /= 2 }"}
	} else if len(n.writable) > 0 && strings.Contains(c.hi, "[") {
		last = []string{pick(n.generator, n.writable...) + pick(n.generator, "[0]", "[1]") + " = int32(h & 15)"}
		n.counts["store in a loop whose bound is loaded"]++
	}
	if !c.tame {
		fuel := n.unique("fuel")
		n.line("%s := 80", fuel)
		last = append(last, "if "+fuel+"--; "+fuel+" == 0 { break }")
	}
	if n.sometimes(6, "second condition") {
		cond = fmt.Sprintf(pick(n.generator, "%s && h%%61 != 5", "h%%61 != 5 && %s", "%s && x["+counter+"] != 7"), cond)
	}
	n.choose(
		form{"for with three clauses", 3, func() {
			n.line("for %s; %s; %s {", init, cond, post)
			body(counter, c.tame, last...)
		}},
		form{"for as a while", 1, func() {
			n.line("%s", init)
			if n.line("for %s {", cond); n.IntN(3) == 0 {
				n.line("%s", post)
			} else {
				last = append(last, post)
			}
			if body(counter, false, last...); n.sometimes(2, "counter read after its loop") {
				n.line("h = 31*h + uint64(%s)", c.name)
			}
		}},
	)
}
