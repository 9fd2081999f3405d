package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// libm maps the functions of package math, and their namesakes in package device, to C's.
var libm = map[string]string{
	"Abs": "fabs", "Acos": "acos", "Acosh": "acosh", "Asin": "asin", "Asinh": "asinh", "Atan": "atan",
	"Atan2": "atan2", "Atanh": "atanh", "Cbrt": "cbrt", "Ceil": "ceil", "Copysign": "copysign", "Cos": "cos",
	"Cosh": "cosh", "Erf": "erf", "Erfc": "erfc", "Exp": "exp", "Exp2": "exp2", "Expm1": "expm1", "FMA": "fma",
	"Floor": "floor", "Gamma": "tgamma", "Hypot": "hypot", "Log": "log", "Log10": "log10", "Log1p": "log1p",
	"Log2": "log2", "Logb": "logb", "Mod": "fmod", "Pow": "pow",
	"Remainder": "remainder", "Round": "round", "RoundToEven": "rint", "Sin": "sin", "Sinh": "sinh", "Sqrt": "sqrt",
	"Tan": "tan", "Tanh": "tanh", "Trunc": "trunc",
}

// exactInSingle lists those of C's functions that give for float32 arguments the same in either
// precision, once the result is rounded to a float32.
var exactInSingle = strings.Fields("fabs copysign floor ceil trunc round rint sqrt")

// mathCall lowers a call of the function with this name in package math or device.
func (l *lowerer) mathCall(call ast.Node, name string, args []*ir.Expr) *ir.Expr {
	for i, arg := range args {
		if x := single(arg); x != nil { // so that narrow can still find it
			args[i] = ir.Cast(ir.F64, l.keep("x", x))
		}
	}
	if name == "Pow" && args[1].Op == ir.Const {
		if power := l.constantPower(call, l.keep("x", args[0]), args[1].Float64()); power != nil {
			return power
		}
	}
	if h := l.helper(name, args[0].Type); h != nil {
		return h.Call(args...)
	}
	if args[0].Type == ir.F32 {
		return ir.Prelude(libm[name]+"f", ir.F32, args...)
	}
	return ir.Prelude(libm[name], ir.F64, args...)
}

// constantPower returns x to the power y, if two roundings give that, and otherwise nil.
func (l *lowerer) constantPower(call ast.Node, x *ir.Expr, y float64) *ir.Expr {
	root := func() *ir.Expr { return l.apply(call, l.instanceFor("PowHalf", x.Type), []value{{data: x}})[0] }
	switch y {
	case -1:
		return ir.Binary(ir.Div, ir.Real(x.Type, 1), x)
	case 0.5:
		return root()
	case 1:
		return x
	case 1.5:
		return root().Times(l.mathCall(call, "Abs", one(x)))
	case 2:
		return x.Times(x)
	case 3:
		return x.Times(x).Times(x)
	}
	return nil
}

// instanceFor returns a function of package stdlib for the float type t, or nil.
func (l *lowerer) instanceFor(name string, t *ir.Type) *function {
	fn := l.library(name)
	if fn == nil || fn.object.Signature().TypeParams().Len() == 0 && t != ir.F64 {
		return nil
	}
	fn.typeArgs = []types.Type{types.Typ[map[*ir.Type]types.BasicKind{ir.F32: types.Float32, ir.F64: types.Float64}[t]]}
	return fn
}

// helper returns package stdlib's version of a math function for the type t, or nil if the
// target's own library serves.
func (l *lowerer) helper(name string, t *ir.Type) *ir.Helper {
	fn := l.instanceFor("CPU"+name, t)
	if fn == nil || l.inHelper || l.fn == nil || l.fn.Target.SIMT() {
		return nil
	}
	symbol := "suri_" + libm[name] + "_" + t.Name
	if l.helpers[symbol] != nil {
		return l.helpers[symbol]
	}
	h := &ir.Helper{Name: symbol}
	var args []value
	for p := range fn.object.Signature().Params().Variables() {
		v := &ir.Var{Name: p.Name(), Type: t}
		h.Params, args = append(h.Params, v), append(args, value{data: v.Expr()})
	}
	inner := l.newLowerer(l.frame.decl)
	inner.fn, inner.inHelper = &ir.Func{Target: l.fn.Target}, true
	y := inner.apply(at(token.NoPos), fn, args)[0]
	result := &ir.Var{Name: "value", Type: t, Def: y}
	h.Body = ir.RemoveDead(append(inner.out.stmts, &ir.Decl{Var: result, Init: y}), result.Expr())
	l.helpers[symbol] = h
	return h
}

// narrow returns the float64 x as a float32. Go has math functions only for float64, so programs write
// float32(math.Sqrt(float64(x))). That is worked out in float32 where the result is the same.
func (l *lowerer) narrow(x *ir.Expr) *ir.Expr {
	if exact := single(x); exact != nil {
		return exact
	}
	call := x
	for call.Op == ir.Ref && call.Var.Def != nil && call.Var.Def.Stable() {
		call = call.Var.Def
	}
	if call.Op == ir.Call {
		args := make([]*ir.Expr, len(call.Args))
		for i, arg := range call.Args {
			args[i] = single(arg)
		}
		if !slices.Contains(args, nil) && slices.Contains(exactInSingle, call.Name) {
			return ir.Prelude(call.Name+"f", ir.F32, args...)
		}
	}
	return ir.Cast(ir.F32, x)
}

// single returns the float32 that has the value of x, if x is a float64 that is known to have one.
func single(x *ir.Expr) *ir.Expr {
	switch {
	case x.Type != ir.F64:
	case x.Op == ir.Const && float64(float32(x.Float64())) == x.Float64():
		return ir.Real(ir.F32, x.Float64())
	case x.Op == ir.Convert && x.Args[0].Type == ir.F32:
		return x.Args[0]
	case x.Op == ir.Neg:
		if y := single(x.Args[0]); y != nil {
			return ir.Negate(y)
		}
	case x.Op == ir.Call && x.Name == "fabs":
		if y := single(x.Args[0]); y != nil {
			return ir.Prelude("fabsf", ir.F32, y)
		}
	case x.Op == ir.Ref && x.Var.Def != nil:
		if y := single(x.Var.Def); y != nil && y.Stable() {
			return y
		} else if y != nil {
			return &ir.Expr{Op: ir.Convert, Type: ir.F32, Args: one(x)} // what it came from may have changed
		}
	}
	return nil
}
