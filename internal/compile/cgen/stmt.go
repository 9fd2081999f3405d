package cgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// A printer prints one kernel's body.
type printer struct {
	*File
	fn     *ir.Func
	sites  *[]ir.Site
	out    strings.Builder
	depth  int
	names  map[*ir.Var]string
	taken  map[string]int
	labels map[*ir.Label]string

	testsFloats bool
}

func (p *printer) line(format string, args ...any) {
	p.out.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(&p.out, format+"\n", args...)
}

// fresh returns a new name. The number keeps it apart from keywords and from names it would shadow.
func (p *printer) fresh(stem string) string {
	stem = identifier(stem)
	p.taken[stem]++
	return fmt.Sprintf("%s_%d", stem, p.taken[stem])
}

func (p *printer) name(v *ir.Var) string {
	switch {
	case v.Space == ir.Args:
		return "args"
	case p.names[v] != "":
	case v.Space == ir.Table:
		p.names[v] = p.table(v)
	default:
		p.names[v] = p.fresh(v.Name)
	}
	return p.names[v]
}

func (p *printer) site(s ir.Site) int {
	if !slices.Contains(*p.sites, s) {
		*p.sites = append(*p.sites, s)
	}
	return slices.Index(*p.sites, s)
}

// regions declares the Shared and Private slices. Dynamic ones follow each other in scratch memory.
func (p *printer) regions() {
	next := "suri_scratch"
	for _, r := range p.fn.Regions {
		elem, name := p.typeName(r.Data.Type.Elem), p.name(r.Data)
		if !r.Dynamic {
			space := ""
			if p.target == ir.GPU && !r.Private {
				space = "__shared__ "
			}
			p.line("%sSURI_ALIGNED %s %s[%s];", space, elem, name, p.bare(ir.Binary(ir.Max, r.Len, ir.Index(1))))
			continue
		}
		start := p.fresh("start")
		p.line("char *const %s = %s;", start, next)
		own := ""
		if r.Private && p.target == ir.GPU {
			own = " + " + p.expr(ir.Prelude(ir.ThreadIndex, ir.I64).Times(r.Len))
		}
		p.line("%s *const %s = (%[1]s *)%[3]s%s;", elem, name, start, own)
		next = fmt.Sprintf("%s + suri_region(%s, %d)", start, p.bare(r.BlockLen(p.target)), r.Data.Type.Elem.Size)
	}
}

func (p *printer) stmts(list []ir.Stmt) {
	for _, s := range list {
		p.stmt(s)
	}
}

func (p *printer) indented(list []ir.Stmt) {
	p.depth++
	p.stmts(list)
	p.depth--
}

func (p *printer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Decl:
		p.line("%s %s = %s;", p.typeName(s.Var.Type), p.name(s.Var), p.bare(s.Init))
	case *ir.Assign:
		p.line("%s = %s;", p.bare(s.Dst), p.bare(s.Src))
	case *ir.Check:
		p.line("CHECK(%s, %d, %s, %s);", p.bare(s.Holds()), p.site(s.Site), p.bare(s.A), p.bare(s.B))
	case *ir.Fault:
		p.line("FAULT(%d, %s, %s);", p.site(s.Site), p.bare(s.A), p.bare(s.B))
	case *ir.Effect:
		p.effect(s)
	case *ir.If:
		p.line("if (%s) {", p.bare(s.Cond))
		p.indented(s.Then)
		if len(s.Else) > 0 {
			p.line("} else {")
			p.indented(s.Else)
		}
		p.line("}")
	case *ir.Block:
		// A jump only ever leaves braces, so it passes no declaration, which C++ would refuse.
		p.labels[s.Label] = p.fresh("done")
		p.line("{")
		p.indented(s.Body)
		p.line("} %s:;", p.labels[s.Label])
	case *ir.Exit:
		p.line("goto %s;", p.labels[s.Label])
	case *ir.Loop:
		if s.Watches {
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

func (p *printer) effect(e *ir.Effect) {
	switch {
	case e.Kind == ir.Await:
		p.line("%s %s;", p.typeName(e.Result.Type), p.name(e.Result))
		p.line("if (!%s(suri_state, %s, &%s)) return;", e.Name, p.list(e.Args), p.name(e.Result))
	case e.Result != nil:
		p.line("%s %s = %s(%s);", p.typeName(e.Result.Type), p.name(e.Result), e.Name, p.list(e.Args))
	default:
		p.line("%s(%s);", e.Name, p.list(e.Args))
	}
}

func (p *printer) counted(f *ir.For) {
	switch trips, _ := f.Trips(); f.Hint {
	case ir.Unroll:
		if p.target == ir.GPU {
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
	i := p.name(f.Var)
	step := i + "++"
	if !f.Step.Is(1) {
		step = i + " += " + p.bare(f.Step)
	}
	p.line("for (%s %s = %s; %[2]s < %[4]s; %s) {", f.Var.Type.Name, i, p.bare(f.Lo), p.expr(f.Hi), step)
	p.indented(f.Body)
	p.line("}")
}
