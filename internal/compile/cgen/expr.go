package cgen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

var (
	symbols = map[ir.Op]string{
		ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.And: "&", ir.Or: "|", ir.Xor: "^",
		ir.Shl: "<<", ir.Shr: ">>", ir.Eq: "==", ir.Ne: "!=", ir.Lt: "<", ir.Le: "<=", ir.AndAlso: "&&", ir.OrElse: "||",
	}
	wrapping  = map[ir.Op]string{ir.Add: "ADD", ir.Sub: "SUB", ir.Mul: "MUL", ir.Shl: "SHL"}
	functions = map[ir.Op]string{ir.Div: "div", ir.Rem: "rem", ir.Shl: "shl", ir.Shr: "shr", ir.Min: "min", ir.Max: "max"}
)

// expr prints e so that it can be any operator's operand.
func (p *printer) expr(e *ir.Expr) string {
	text, tight := p.print(e)
	if tight {
		return text
	}
	return "(" + text + ")"
}

// bare prints e for a place where it needs no parentheses.
func (p *printer) bare(e *ir.Expr) string {
	text, _ := p.print(e)
	return text
}

func (p *printer) list(exprs []*ir.Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = p.bare(e)
	}
	return strings.Join(texts, ", ")
}

// print returns C for e, whose type there is exactly e's, and whether it binds as tightly as a name.
func (p *printer) print(e *ir.Expr) (text string, tight bool) {
	switch e.Op {
	case ir.Const:
		text = constant(e)
		return text, text[0] != '-' && text[0] != '('
	case ir.Zero:
		return "ZERO(" + p.typeName(e.Type) + ")", true
	case ir.Ref:
		if value := p.forwarded[e.Var]; value != nil {
			return p.print(value)
		}
		return p.name(e.Var), true
	case ir.Not:
		return "!" + p.expr(e.Args[0]), false
	case ir.Neg:
		return "-" + p.expr(e.Args[0]), false
	case ir.Convert:
		if from := e.Args[0].Type; p.narrows(e.Type) && from.IsInteger() && from.Size > 2 {
			return p.narrow(e.Type, e.Args[0]), true
		}
		return p.cast(e.Type, p.expr(e.Args[0])), false
	case ir.Member:
		return p.expr(e.Args[0]) + "." + fieldName(e.Args[0].Type, e.Field), true
	case ir.Element:
		return p.expr(e.Args[0]) + ".at[" + p.bare(e.Args[1]) + "]", true
	case ir.Deref:
		if pointer := e.Args[0]; pointer.Op == ir.Offset {
			return p.expr(pointer.Args[0]) + "[" + p.bare(pointer.Args[1]) + "]", true
		}
		return "*" + p.expr(e.Args[0]), false
	case ir.Addr:
		if root := e.Args[0].Root(); root.Op == ir.Ref && root.Var.Space == ir.Table {
			return p.cast(e.Type, "&"+p.expr(e.Args[0])), false // not const, though nothing writes through it
		}
		return "&" + p.expr(e.Args[0]), false
	case ir.Offset:
		return p.expr(e.Args[0]) + " + " + p.expr(e.Args[1]), false
	case ir.Compose:
		parts := p.initialiser(e)
		return "MAKE(" + p.typeName(e.Type) + ", " + parts[1:len(parts)-1] + ")", true
	case ir.Call:
		return p.call(e), true
	default:
		return p.binary(e)
	}
}

func (p *printer) cast(t *ir.Type, operand string) string { return "(" + p.typeName(t) + ")" + operand }

// initialiser prints e between braces if it is an aggregate given part by part.
func (p *printer) initialiser(e *ir.Expr) string {
	if e.Op == ir.Zero && e.Type.Kind != ir.Pointer {
		return "{0}"
	}
	if e.Op != ir.Compose {
		return p.bare(e)
	}
	var parts []string
	for _, part := range e.Args {
		if part.Type.Size > 0 {
			parts = append(parts, p.initialiser(part))
		}
	}
	if e.Type.Kind == ir.Array {
		return "{{" + strings.Join(parts, ", ") + "}}"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (p *printer) call(e *ir.Expr) string {
	if len(e.Args) == 0 {
		return e.Name
	}
	if e.Helper != nil {
		p.helper(e.Helper)
	} else if !strings.HasPrefix(e.Name, "suri_") {
		params := make([]string, len(e.Args))
		for i, arg := range e.Args {
			params[i] = arg.Type.Name
		}
		p.libm[e.Name] = fmt.Sprintf("%s %s(%s) __attribute__((const));\n", e.Type.Name, e.Name, strings.Join(params, ", "))
	}
	return e.Name + "(" + p.list(e.Args) + ")"
}

func (p *printer) binary(e *ir.Expr) (text string, tight bool) {
	t, b := e.Args[0].Type, e.Args[1]
	promoted := t.IsInteger() && t.Size < 4 && e.Type != ir.Bool
	switch {
	case p.narrows(t) && e.Op >= ir.Add && e.Op <= ir.Div:
		return p.narrow(t, ir.Binary(e.Op, ir.Cast(ir.I32, e.Args[0]), ir.Cast(ir.I32, b))), true
	case t.Kind == ir.Float && e.Op == ir.Div && p.target.SIMT() && p.divider(t, b) != "":
		return fmt.Sprintf("%s(%s)", p.divider(t, b), p.list(e.Args)), true
	case !plainInC(e.Op, t, b):
		return fmt.Sprintf("suri_%s_%s(%s)", functions[e.Op], t.Name, p.list(e.Args)), true
	case wrapping[e.Op] != "" && (t.Kind == ir.Signed || promoted):
		return fmt.Sprintf("%s(%s, %s)", wrapping[e.Op], t.Name, p.list(e.Args)), true
	}
	text = p.expr(e.Args[0]) + " " + symbols[e.Op] + " " + p.expr(b)
	switch {
	case promoted:
		return p.cast(t, "("+text+")"), false
	case t.Kind == ir.Float && e.Op == ir.Mul && !p.target.SIMT() && !p.fn.FastMath:
		return "UNFUSED(" + text + ")", true
	}
	return text, false
}

// narrows reports whether a t must be worked out in 32 bits: see suri_narrow in the CUDA prelude.
func (p *printer) narrows(t *ir.Type) bool { return p.target.SIMT() && t.IsInteger() && t.Size == 2 }

func (p *printer) narrow(t *ir.Type, wide *ir.Expr) string {
	return fmt.Sprintf("suri_narrow_%s((u32)%s)", t.Name, p.expr(wide))
}

// plainInC reports whether C's own operator is defined for every left operand of type t and this b.
func plainInC(op ir.Op, t *ir.Type, b *ir.Expr) bool {
	switch op {
	case ir.Min, ir.Max:
		return false
	case ir.Div, ir.Rem:
		return t.Kind == ir.Float || b.Op == ir.Const && !b.Is(0) && !b.Is(-1)
	case ir.Shl, ir.Shr:
		return b.Op == ir.Const && b.Bits < t.Bits()
	default:
		return true
	}
}

func constant(e *ir.Expr) string {
	switch t := e.Type; {
	case t.Kind == ir.Float:
		return floatConstant(t, e.Float64())
	case t == ir.Ix:
		return strconv.FormatInt(e.Int64(), 10)
	case t.Size < 4:
		return fmt.Sprintf("(%s)%d", t.Name, e.Int64())
	case t.Kind == ir.Unsigned:
		return strconv.FormatUint(e.Bits, 10) + map[int64]string{4: "u", 8: "ull"}[t.Size]
	case e.Int64() == -1<<(t.Bits()-1): // its magnitude does not fit the type
		return constant(ir.Int(t, e.Int64()+1)) + " - 1"
	default:
		return strconv.FormatInt(e.Int64(), 10) + map[int64]string{8: "ll"}[t.Size]
	}
}

// floatConstant prints x in decimal if that is short and exact, and otherwise in hexadecimal.
func floatConstant(t *ir.Type, x float64) string {
	suffix := map[*ir.Type]string{ir.F32: "f"}[t]
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		bits := ir.Int(ir.U64, int64(math.Float64bits(x)))
		return fmt.Sprintf("(%s)suri_from_bits_f64(%s)", t.Name, constant(bits))
	case math.Abs(x) < 1e9 && x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 1, 64) + suffix
	case math.Abs(x) < 1e9 && x*256 == math.Trunc(x*256):
		return strings.TrimRight(strconv.FormatFloat(x, 'f', 8, 64), "0") + suffix
	default:
		return strconv.FormatFloat(x, 'x', -1, 64) + suffix
	}
}
