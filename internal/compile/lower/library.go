package lower

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// A primitive is a pure function of the preludes.
type primitive struct {
	name    string
	result  *ir.Type
	gpuOnly bool // the CPU compiles the Go function instead
}

var primitives = map[string]primitive{
	"math/bits.LeadingZeros32":           {"suri_leading_zeros32", ir.I64, false},
	"math/bits.LeadingZeros64":           {"suri_leading_zeros64", ir.I64, false},
	"math/bits.TrailingZeros32":          {"suri_trailing_zeros32", ir.I64, false},
	"math/bits.TrailingZeros64":          {"suri_trailing_zeros64", ir.I64, false},
	"math/bits.OnesCount32":              {"suri_ones32", ir.I64, false},
	"math/bits.OnesCount64":              {"suri_ones64", ir.I64, false},
	"math/bits.Reverse32":                {"suri_reverse32", ir.U32, true},
	load.StdlibPath + ".mulHigh":         {"suri_mul_high", ir.U64, false},
	load.StdlibPath + ".step":            {"nextafter", ir.F64, false},
	load.StdlibPath + ".step32":          {"nextafterf", ir.F32, false},
	load.StdlibPath + ".scale":           {"ldexp", ir.F64, false},
	load.DevicePath + ".ToFloat16":       {"suri_to_half", ir.U16, true},
	load.DevicePath + ".Float16.Float32": {"suri_from_half", ir.F32, true},
}

var bitCasts = map[string]*ir.Type{
	"math.Float32bits": ir.U32, "math.Float32frombits": ir.F32, "math.Float64bits": ir.U64, "math.Float64frombits": ir.F64,
}

// libraryPrefixes names the parts of package stdlib.
var libraryPrefixes = map[string]string{"math": "Math", "math/bits": "Bits", "slices": "Slices", "sort": "Sort"}

// path returns the import path of fn's package, or "" for a literal.
func (fn *function) path() string {
	if fn.object == nil || fn.object.Pkg() == nil {
		return ""
	}
	return fn.object.Pkg().Path()
}

var receiverMarks = strings.NewReplacer("(", "", ")", "", "*", "")

// fullName returns a name such as "math/bits.Len" or "x/y.Type.Method", or "" for a literal.
func (fn *function) fullName() string {
	if fn.object == nil {
		return ""
	}
	return receiverMarks.Replace(fn.object.FullName())
}

// library returns a function of package stdlib, or nil.
func (l *lowerer) library(name string) *function {
	if object, ok := l.prog.Stdlib.Types.Scope().Lookup(name).(*types.Func); ok {
		return &function{object: object}
	}
	return nil
}

// resolve returns what is compiled for a call of fn. For the standard library that is an intrinsic,
// or else Suri's own version, or else Go's source.
func (l *lowerer) resolve(call *ast.CallExpr, fn *function) *function {
	if fn.object == nil {
		return fn
	}
	d := l.prog.DeclAt(fn.object.Pos())
	if d == nil || !d.File.Package.Opaque || l.isPrimitive(fn) {
		return fn
	}
	if prefix := libraryPrefixes[fn.path()]; prefix != "" && fn.object.Signature().Recv() == nil {
		if own := l.library(prefix + fn.object.Name()); own != nil {
			own.typeArgs = fn.typeArgs
			return l.unbox(call, fn, own)
		}
	}
	advice := refusedFunctions[fn.fullName()]
	switch {
	case advice != "":
	case slices.Contains(sequences, fn.fullName()):
		advice = "it can only range over it, right where it is called"
	case d.File.Package.Compiled():
		return fn
	case fn.path() == "fmt" || fn.path() == "log":
		advice = printAdvice
	case strings.HasPrefix(fn.path(), "sync"):
		advice = "use t.Sync and the atomics of package device"
	case strings.HasPrefix(fn.path(), "math/rand"):
		advice = "use device.NewRand"
	default:
		advice = "of the standard library it can call cmp, math, math/bits, math/cmplx, slices and sort"
	}
	l.refuse(call, "a kernel cannot call %s.%s; %s", fn.object.Pkg().Name(), fn.object.Name(), advice)
	return nil
}

const (
	allocates = "it may allocate, so work in place, or copy to an array or a buffer"
	noStrings = "there are no strings"
)

// refusedFunctions gives the reason for each function of a compiled package that is not in the subset.
var refusedFunctions = map[string]string{
	"slices.AppendSeq": allocates, "slices.Clone": allocates, "slices.Collect": allocates, "slices.Concat": allocates,
	"slices.Grow": allocates, "slices.Insert": allocates, "slices.Repeat": allocates, "slices.Replace": allocates,
	"slices.Sorted": allocates, "slices.SortedFunc": allocates, "slices.SortedStableFunc": allocates,
	"sort.SearchStrings": noStrings, "sort.Strings": noStrings, "sort.StringsAreSorted": noStrings,
	"sort.Reverse": "it returns an interface value, so turn the comparison round instead",
}

// unbox returns own, which stands for fn. Where fn takes an interface, as sort.Sort and sort.Slice do,
// own takes the value itself, and has a type parameter for that or for its elements.
func (l *lowerer) unbox(call *ast.CallExpr, fn, own *function) *function {
	if fn.object.Signature().TypeParams().Len() == own.object.Signature().TypeParams().Len() {
		return own
	}
	t := l.goType(call.Args[0])
	if results, several := t.(*types.Tuple); several {
		t = l.frame.substitute(results.At(0).Type())
	}
	if _, byElement := own.object.Signature().Params().At(0).Type().(*types.Slice); byElement {
		slice, ok := t.Underlying().(*types.Slice)
		if !ok {
			l.refuse(call.Args[0], "%s needs a slice, and this has type %s", fn.fullName(), l.describe(t))
		}
		t = slice.Elem()
	}
	own.typeArgs, own.unboxed = []types.Type{t}, true
	return own
}

func (l *lowerer) isPrimitive(fn *function) bool {
	p, ok := primitives[fn.fullName()]
	return ok && (!p.gpuOnly || l.fn.Target.SIMT()) || bitCasts[fn.fullName()] != nil ||
		(fn.path() == "math" || fn.path() == load.DevicePath) && libm[fn.object.Name()] != ""
}

// primitive lowers a call for which isPrimitive is true.
func (l *lowerer) primitive(call ast.Node, fn *function, args []*ir.Expr) *ir.Expr {
	if p, ok := primitives[fn.fullName()]; ok {
		return ir.Prelude(p.name, p.result, args...)
	}
	if to := bitCasts[fn.fullName()]; to != nil {
		return bitCast(to, args[0])
	}
	return l.mathCall(call, fn.object.Name(), args)
}

// bitCast returns the number of type to that has the bits of x, which is of the same size.
func bitCast(to *ir.Type, x *ir.Expr) *ir.Expr {
	if x.Type == to {
		return x
	}
	if x.Type.Kind == ir.Float {
		x = ir.Prelude("suri_bits_"+x.Type.Name, x.Type.ToUnsigned(), x)
	}
	if to.Kind == ir.Float {
		return ir.Prelude("suri_from_bits_"+to.Name, to, ir.Cast(to.ToUnsigned(), x))
	}
	return ir.Cast(to, x)
}
