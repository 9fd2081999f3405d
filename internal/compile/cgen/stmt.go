package cgen

import (
	"fmt"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// A printer prints one kernel's body.
type printer struct {
	*File
	fn     *ir.Func
	sites  *[]ir.Site
	out    []line
	depth  int
	at     Place // of the last statement that had one
	labels map[*ir.Label]string
	locals

	testsFloats bool
}

// A Place is a line of Go, counted from the start of a declaration so that edits elsewhere leave it alone.
type Place struct {
	Decl string
	Line int
}

// A line is a line of C, and the Go that it comes from.
type line struct {
	text string
	from Place
}

func (p *printer) line(format string, args ...any) {
	p.out = append(p.out, line{strings.Repeat("\t", p.depth) + fmt.Sprintf(format, args...), p.at})
}

// join puts the lines from the given one on into that one.
func (p *printer) join(first int) {
	for _, next := range p.out[first+1:] {
		p.out[first].text += " " + strings.TrimLeft(next.text, "\t")
	}
	p.out = p.out[:first+1]
}

// regions declares the Shared and Private slices. Dynamic ones follow each other in scratch memory.
func (p *printer) regions() {
	next := "suri_scratch"
	for _, r := range p.fn.Regions {
		elem, name := p.typeName(r.Data.Type.Elem), p.name(r.Data)
		if !r.Dynamic {
			space := ""
			if p.target.SIMT() && !r.Private {
				space = "__shared__ "
			}
			p.line("%sSURI_ALIGNED %s %s[%s];", space, elem, name, p.bare(ir.Binary(ir.Max, r.Len, ir.Index(1))))
			continue
		}
		start := p.fresh("start")
		p.line("char *const %s = %s;", start, next)
		own := ""
		if r.Private && p.target.SIMT() {
			own = " + " + p.expr(ir.Prelude(ir.ThreadIndex, ir.I64).Times(r.Len))
		}
		p.line("%s *const %s = (%[1]s *)%[3]s%s;", elem, name, start, own)
		next = fmt.Sprintf("%s + suri_region(%s, %d)", start, p.bare(r.BlockLen(p.target)), r.Data.Type.Elem.Size)
	}
}

func (p *printer) stmts(list []ir.Stmt) {
	for i, s := range list {
		if pos := ir.Position(s); pos.IsValid() {
			p.at = p.place(pos)
		}
		if d, ok := s.(*ir.Decl); !ok || !p.forward(d, list[i+1:]) {
			p.stmt(s)
		}
	}
}

func (p *printer) indented(list []ir.Stmt) {
	defer p.scope()()
	p.depth++
	p.stmts(list)
	p.depth--
}

var checks = map[ir.Op]string{ir.Lt: "CHECK_LT", ir.Le: "CHECK_LE", ir.Ne: "CHECK_NE"}

func (p *printer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Decl:
		t := p.typeName(s.Var.Type)
		if s.Var.Restrict {
			t += " SURI_RESTRICT"
		}
		p.line("%s %s = %s;", t, p.declare(s.Var), p.bare(s.Init))
	case *ir.Assign:
		p.line("%s = %s;", p.bare(s.Dst), p.bare(s.Src))
	case *ir.Check:
		unless := ""
		if s.Unless != nil {
			unless = "if (!" + p.expr(s.Unless) + ") "
		}
		p.line("%s%s(%s, %s, %d);", unless, checks[s.Op], p.bare(s.A), p.bare(s.B), p.site(s.Site))
	case *ir.Fault:
		p.line("FAULT(%d, %s, %s);", p.site(s.Site), p.bare(s.A), p.bare(s.B))
	case *ir.Effect:
		p.effect(s)
	case *ir.If:
		p.branch(s)
	case *ir.Block:
		p.block(s)
	case *ir.Exit:
		p.line("goto %s;", p.labels[s.Label])
	case *ir.Loop:
		if s.Watches {
			defer p.scope()()
			spins := p.fresh("spins")
			p.line("for (u32 %s = 0;; %[1]s++) {", spins)
			p.line("\tif (suri_abandoned(suri_state, %s)) return;", spins)
		} else {
			p.line("for (;;) {")
		}
		p.indented(s.Body)
		p.line("}")
	case *ir.For:
		p.counted(s)
	}
}

func (p *printer) branch(s *ir.If) {
	first := len(p.out)
	p.line("if (%s) {", p.bare(s.Cond))
	p.indented(s.Then)
	if len(s.Else) > 0 {
		p.line("} else {")
		p.indented(s.Else)
	}
	if p.line("}"); len(s.Else) == 0 && len(p.out)-first == 3 {
		p.join(first)
	}
}

// block prints braces, so that a jump only ever leaves some, and passes no declaration: C++ would refuse that.
func (p *printer) block(s *ir.Block) {
	body := s.Body
	if exit := ir.FinalExit(body); exit != nil && exit.Label == s.Label {
		body = body[:len(body)-1]
	}
	p.labels[s.Label] = p.label(body)
	p.line("{")
	p.indented(body)
	p.line("} %s:;", p.labels[s.Label])
}

func (p *printer) effect(e *ir.Effect) {
	switch {
	case e.Routine != nil:
		p.callRoutine(e)
	case e.Kind == ir.Await:
		p.line("%s %s;", p.typeName(e.Result.Type), p.declare(e.Result))
		p.line("if (!%s(suri_state, %s, &%s)) return;", e.Name, p.list(e.Args), p.name(e.Result))
	case e.Result != nil:
		p.line("%s %s = %s(%s);", p.typeName(e.Result.Type), p.declare(e.Result), e.Name, p.list(e.Args))
	default:
		p.line("%s(%s);", e.Name, p.list(e.Args))
	}
}

func (p *printer) counted(f *ir.For) {
	defer p.scope()()
	first := len(p.out)
	switch trips, _ := f.Trips(); f.Hint {
	case ir.Unroll:
		if p.target.SIMT() {
			p.line("UNROLL()")
		} else {
			p.line("UNROLL(%d)", trips)
		}
	case ir.Pipeline:
		p.line("OVERLAP")
	case ir.Rolled:
		p.line("ROLLED")
	case ir.Lanes:
		p.line("LANES")
	case ir.Independent:
		p.line("INDEPENDENT")
	case ir.NoHint, ir.Groups:
	}
	i := p.declare(f.Var)
	step := i + "++"
	if !f.Step.Is(1) {
		step = i + " += " + p.bare(f.Step)
	}
	p.line("for (%s %s = %s; %[2]s < %[4]s; %s) {", f.Var.Type.Name, i, p.bare(f.Lo), p.expr(f.Hi), step)
	p.join(first)
	p.indented(f.Body)
	p.line("}")
}
