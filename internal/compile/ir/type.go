package ir

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// A Kind is the shape of a Type.
type Kind uint8

// The kinds of type. A complex number is a Struct.
const (
	BoolKind Kind = iota
	Signed
	Unsigned
	Float
	Pointer
	Array
	Struct
	Slice // laid out as a Struct with the fields SliceData, SliceLen and SliceCap
)

// The fields of a slice.
const (
	SliceData = iota
	SliceLen
	SliceCap
)

// A Type is laid out as Go lays it out on a 64-bit machine. Types with the same Name are identical.
type Type struct {
	Kind        Kind
	Name        string // a C identifier
	Size, Align int64
	Elem        *Type   // of a Pointer, Array or Slice
	Len         int64   // of an Array
	Fields      []Field // of a Struct or Slice
}

// A Field is a member of a struct.
type Field struct {
	Name   string
	Type   *Type
	Offset int64
}

// The scalar types.
var (
	Bool = scalar(BoolKind, "b8", 1)
	I8   = scalar(Signed, "i8", 1)
	I16  = scalar(Signed, "i16", 2)
	I32  = scalar(Signed, "i32", 4)
	I64  = scalar(Signed, "i64", 8)
	U8   = scalar(Unsigned, "u8", 1)
	U16  = scalar(Unsigned, "u16", 2)
	U32  = scalar(Unsigned, "u32", 4)
	U64  = scalar(Unsigned, "u64", 8)
	F32  = scalar(Float, "f32", 4)
	F64  = scalar(Float, "f64", 8)

	// Ix is an I64 that takes only 32 bits in a launch for which interval.Narrow is Assumed.
	Ix = scalar(Signed, "ix", 8)
	Ux = scalar(Unsigned, "ux", 8) // of the same width, and wrapping at that
)

func scalar(kind Kind, name string, size int64) *Type {
	return &Type{Kind: kind, Name: name, Size: size, Align: size}
}

// PointerTo returns the type *elem.
func PointerTo(elem *Type) *Type {
	return &Type{Kind: Pointer, Name: "ptr_" + elem.Name, Size: 8, Align: 8, Elem: elem}
}

// ArrayOf returns the type [n]elem.
func ArrayOf(n int64, elem *Type) *Type {
	name := fmt.Sprintf("array%d_%s", n, elem.Name)
	return &Type{Kind: Array, Name: name, Size: n * elem.Size, Align: elem.Align, Elem: elem, Len: n}
}

// SliceOf returns the type []elem.
func SliceOf(elem *Type) *Type {
	t := StructOf([]Field{{Name: "data", Type: PointerTo(elem)}, {Name: "len", Type: I64}, {Name: "cap", Type: I64}})
	t.Kind, t.Name, t.Elem = Slice, "slice_"+elem.Name, elem
	return t
}

// StructOf returns the struct with the given fields, and fills in their offsets.
func StructOf(fields []Field) *Type {
	t := &Type{Kind: Struct, Align: 1, Fields: fields}
	var key strings.Builder
	for i := range fields {
		f := &fields[i]
		f.Offset = roundUp(t.Size, f.Type.Align)
		t.Size, t.Align = f.Offset+f.Type.Size, max(t.Align, f.Type.Align)
		fmt.Fprintln(&key, f.Name, f.Type.Name)
	}
	if t.Size > 0 && fields[len(fields)-1].Type.Size == 0 {
		t.Size++ // so that the last field's address lies inside
	}
	t.Size = roundUp(t.Size, t.Align)
	t.Name = fmt.Sprintf("struct%d_%08x", t.Size, crc32.ChecksumIEEE([]byte(key.String())))
	return t
}

func roundUp(n, to int64) int64 { return (n + to - 1) / to * to }

// IsInteger reports whether t is Signed or Unsigned.
func (t *Type) IsInteger() bool { return t.Kind == Signed || t.Kind == Unsigned }

// IsScalar reports whether t is a bool or a number.
func (t *Type) IsScalar() bool { return t.Kind <= Float }

// Bits returns the width of t.
func (t *Type) Bits() uint64 { return uint64(t.Size) * 8 }

// ToUnsigned returns the unsigned integer type of t's size.
func (t *Type) ToUnsigned() *Type {
	return map[int64]*Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size]
}

// Least returns the least value of the integer type t.
func (t *Type) Least() *Expr {
	if t.Kind != Signed {
		return ZeroOf(t)
	}
	return Int(t, -1<<(t.Bits()-1))
}

// Greatest returns its greatest.
func (t *Type) Greatest() *Expr { return Int(t, ^t.Least().Int64()) }

// HasPointers reports whether a value of type t can refer to memory.
func (t *Type) HasPointers() bool {
	if t.Kind == Array {
		return t.Elem.HasPointers()
	}
	for _, f := range t.Fields {
		if f.Type.HasPointers() {
			return true
		}
	}
	return t.Kind == Pointer
}
