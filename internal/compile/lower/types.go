package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// maxValueSize bounds the bytes in one value, which must fit on any thread's stack.
const maxValueSize = 1 << 18

var basicTypes = map[types.BasicKind]*ir.Type{
	types.Bool: ir.Bool, types.UntypedBool: ir.Bool,
	types.Int: ir.I64, types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Uint: ir.U64, types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Uintptr: ir.U64, types.UntypedInt: ir.I64, types.UntypedRune: ir.I32,
	types.Float32: ir.F32, types.Float64: ir.F64, types.UntypedFloat: ir.F64,
	types.Complex64: complexOf(ir.F32), types.Complex128: complexOf(ir.F64), types.UntypedComplex: complexOf(ir.F64),
}

func complexOf(part *ir.Type) *ir.Type {
	return ir.StructOf([]ir.Field{{Name: "real", Type: part}, {Name: "imag", Type: part}})
}

// threadType stands for *device.Thread, which compiled code does not need.
var threadType = ir.StructOf(nil)

const threadAdvice = "a kernel can only pass its *device.Thread on and call its methods"

func isThread(t types.Type) bool {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	return ok && named.Obj().Name() == "Thread" && named.Obj().Pkg().Path() == load.DevicePath
}

func isComplex(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsComplex != 0
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// goType returns the type of e in the current instance.
func (l *lowerer) goType(e ast.Expr) types.Type {
	t := l.info.TypeOf(e)
	if t == nil {
		return types.Typ[types.Invalid]
	}
	return l.frame.substitute(t)
}

func (l *lowerer) typeOf(e ast.Expr) *ir.Type { return l.irType(e, l.goType(e)) }

// irType returns the form of t, or refuses it at n.
func (l *lowerer) irType(n ast.Node, t types.Type) *ir.Type {
	result, why := l.translate(l.frame.substitute(t), nil)
	if result == nil {
		l.refuse(n, "a kernel cannot use a value of type %s: %s", l.describe(t), why)
	}
	return result
}

func (l *lowerer) describe(t types.Type) string {
	return types.TypeString(l.frame.substitute(t), func(p *types.Package) string {
		if p.Path() == l.home.Path {
			return ""
		}
		return p.Name()
	})
}

const selfReference = "the type refers to itself; link items by index instead"

// translate returns the form of t, or else why it has none. within lists the types that hold it.
func (l *lowerer) translate(t types.Type, within []types.Type) (result *ir.Type, why string) {
	if isThread(t) {
		return threadType, ""
	}
	if len(within) > 64 || slices.ContainsFunc(within, func(outer types.Type) bool { return types.Identical(outer, t) }) {
		return nil, selfReference
	}
	part := func(inner types.Type) (form *ir.Type) {
		form, why = l.translate(l.frame.substitute(inner), append(within, t))
		return form
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		result, why = basicTypes[u.Kind()], "there are only typed pointers; use device.BitCast or device.Load"
		if u.Info()&types.IsString != 0 {
			why = "there are no strings; use a slice or array of bytes"
		} else if u.Kind() != types.UnsafePointer {
			why = "it is not made of numbers and bools"
		}
	case *types.Pointer:
		if elem := part(u.Elem()); elem != nil {
			result = ir.PointerTo(elem)
		}
	case *types.Slice:
		if elem := part(u.Elem()); elem != nil {
			result = ir.SliceOf(elem)
		}
	case *types.Array:
		if elem := part(u.Elem()); elem != nil {
			result = ir.ArrayOf(min(u.Len(), maxValueSize+1), elem)
		}
	case *types.Struct:
		fields := make([]ir.Field, u.NumFields())
		for i := range fields {
			if fields[i] = (ir.Field{Name: u.Field(i).Name(), Type: part(u.Field(i).Type())}); fields[i].Type == nil {
				if len(within) == 0 && why != selfReference {
					why = "in its field " + fields[i].Name + ", " + why
				}
				return nil, why
			}
		}
		result = ir.StructOf(fields)
	case *types.Map:
		why = "there are no maps; use a slice, sorted or hashed into"
	case *types.Chan:
		why = "there are no channels; use Shared memory and t.Sync, or device.Await"
	case *types.Signature:
		why = "a function can only be called, passed to a helper, or held in a variable that is never reassigned"
	default:
		why = "there are no interface values; use a type parameter"
	}
	if result != nil && max(result.Size, result.Len) > maxValueSize {
		return nil, fmt.Sprintf("a value can take at most %d bytes; use a slice", maxValueSize)
	}
	return result, why
}

// substitute returns t with the type parameters of f replaced by their arguments.
func (f *frame) substitute(t types.Type) types.Type {
	if len(f.typeArgs) == 0 {
		return t
	}
	return Substitute(t, f.typeArgs)
}

// Substitute returns t with type parameters replaced. Function and interface types, whose parts
// no kernel looks at, stay as they are.
func Substitute(t types.Type, args map[*types.TypeParam]types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if arg := args[t]; arg != nil {
			return arg
		}
	case *types.Pointer:
		return types.NewPointer(Substitute(t.Elem(), args))
	case *types.Slice:
		return types.NewSlice(Substitute(t.Elem(), args))
	case *types.Array:
		return types.NewArray(Substitute(t.Elem(), args), t.Len())
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, f := range fields {
			fields[i] = types.NewField(f.Pos(), f.Pkg(), f.Name(), Substitute(f.Type(), args), f.Embedded())
		}
		return types.NewStruct(fields, nil)
	case *types.Named:
		list := slices.Collect(t.TypeArgs().Types())
		for i, arg := range list {
			list[i] = Substitute(arg, args)
		}
		if len(list) > 0 {
			instance, _ := types.Instantiate(nil, t.Origin(), list, false) // it fails only when validating
			return instance
		}
	}
	return t
}
