package ir

import (
	"fmt"
	"strings"
)

var symbols = map[Op]string{
	Add: "+", Sub: "-", Mul: "*", Div: "/", Rem: "%", And: "&", Or: "|", Xor: "^", Shl: "<<", Shr: ">>",
	Eq: "==", Ne: "!=", Lt: "<", Le: "<=", AndAlso: "&&", OrElse: "||",
}

var (
	spreadNames = [...]string{OverGroup: " over the group", OverLaunch: " over the launch"}
	hintNames   = [...]string{Unroll: " unrolled", Pipeline: " pipelined", Rolled: " rolled", Lanes: " as vectors", Groups: " in groups", Independent: " independent"}
)

// String returns fn as text for people to read, in the style of Go.
func (fn *Func) String() string {
	p := newPrinter()
	p.nested(fn.Body, "kernel %s for %s", fn.Name, fn.Target.Name)
	return p.String()
}

// String returns e as text for people to read.
func (e *Expr) String() string { return newPrinter().expr(e) }

type printer struct {
	strings.Builder
	depth int
	names map[any]string // of variables and labels
	taken map[string]int
}

func newPrinter() *printer { return &printer{names: make(map[any]string), taken: make(map[string]int)} }

func (p *printer) name(of any, stem string) string {
	if p.names[of] == "" {
		if p.taken[stem]++; p.taken[stem] > 1 {
			stem = fmt.Sprint(stem, "#", p.taken[stem])
		}
		p.names[of] = stem
	}
	return p.names[of]
}

func (p *printer) line(format string, args ...any) {
	fmt.Fprintf(p, strings.Repeat("\t", p.depth)+format+"\n", args...)
}

func (p *printer) nested(list []Stmt, format string, args ...any) {
	p.line(format+" {", args...)
	p.depth++
	for _, s := range list {
		p.stmt(s)
	}
	p.depth--
	p.line("}")
}

func (p *printer) stmt(s Stmt) {
	declared := ""
	if v := Declares(s); v != nil {
		declared = p.name(v, v.Name) + " " + v.Type.Name + " := "
	}
	switch s := s.(type) {
	case *Decl:
		p.line("%s%s", declared, p.expr(s.Init))
	case *Assign:
		p.line("%s = %s", p.expr(s.Dst), p.expr(s.Src))
	case *Check:
		if s.Unless != nil {
			declared = "unless " + p.expr(s.Unless) + ", "
		}
		p.line("%scheck %s %s %s", declared, p.expr(s.A), symbols[s.Op], p.expr(s.B))
	case *Fault:
		p.line("fault %s", p.exprs(s.A, s.B))
	case *Effect:
		p.line("%s%s(%s)", declared, s.Name, p.exprs(s.Args...))
	case *If:
		p.nested(s.Then, "%s %s", map[bool]string{false: "if", true: "version"}[s.Versioned], p.expr(s.Cond))
		if len(s.Else) > 0 {
			p.nested(s.Else, "else")
		}
	case *Block:
		p.nested(s.Body, "%s:", p.name(s.Label, "block"))
	case *Exit:
		p.line("exit %s", p.name(s.Label, "block"))
	case *Loop:
		p.nested(s.Body, "loop%s", map[bool]string{true: " watching for faults"}[s.Watches])
	case *For:
		p.nested(s.Body, "for %s%s to %s by %s%s%s", declared, p.expr(s.Lo), p.expr(s.Hi), p.expr(s.Step), spreadNames[s.Spread], hintNames[s.Hint])
	}
}

func (p *printer) exprs(list ...*Expr) string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = p.expr(e)
	}
	return strings.Join(texts, ", ")
}

func (p *printer) operand(e *Expr) string {
	if symbols[e.Op] != "" || e.Op == Offset {
		return "(" + p.expr(e) + ")"
	}
	return p.expr(e)
}

func (p *printer) expr(e *Expr) string {
	switch e.Op {
	case Const:
		if e.Type.Kind == Float {
			return fmt.Sprint(e.Float64())
		}
		return fmt.Sprint(e.Int64())
	case Ref:
		return p.name(e.Var, e.Var.Name)
	case Zero, Compose:
		return e.Type.Name + "{" + p.exprs(e.Args...) + "}"
	case Member:
		return p.operand(e.Args[0]) + "." + e.Args[0].Type.Fields[e.Field].Name
	case Element:
		return p.operand(e.Args[0]) + "[" + p.expr(e.Args[1]) + "]"
	case Not, Neg, Deref, Addr:
		return map[Op]string{Not: "!", Neg: "-", Deref: "*", Addr: "&"}[e.Op] + p.operand(e.Args[0])
	case Offset:
		return p.operand(e.Args[0]) + " + " + p.operand(e.Args[1])
	case Min, Max, Convert, Call:
		return map[Op]string{Min: "min", Max: "max", Convert: e.Type.Name, Call: e.Name}[e.Op] + "(" + p.exprs(e.Args...) + ")"
	default:
		return p.operand(e.Args[0]) + " " + symbols[e.Op] + " " + p.operand(e.Args[1])
	}
}
