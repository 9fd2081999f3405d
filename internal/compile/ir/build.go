package ir

import (
	"fmt"

	"github.com/suri/suri/internal/runtime/kernel"
)

// Member returns field i of a struct or slice.
func (e *Expr) Member(i int) *Expr {
	t := e.Type.Fields[i].Type
	switch {
	case e.Op == Zero || t.Size == 0:
		return ZeroOf(t)
	case e.Op == Compose:
		return e.Args[i]
	}
	return &Expr{Op: Member, Type: t, Args: []*Expr{e}, Field: i}
}

// Len returns the length of a slice.
func (e *Expr) Len() *Expr { return e.Member(SliceLen) }

// At returns element i of an array or slice.
func (e *Expr) At(i *Expr) *Expr {
	switch {
	case e.Type.Kind == Slice:
		return e.Member(SliceData).Offset(i).Deref()
	case e.Op == Zero || e.Type.Size == 0:
		return ZeroOf(e.Type.Elem)
	case e.Op == Compose && i.Op == Const && i.Bits < uint64(len(e.Args)):
		return e.Args[i.Bits]
	}
	return &Expr{Op: Element, Type: e.Type.Elem, Args: []*Expr{e, i}}
}

// Parts returns the fields or the elements of an aggregate.
func (e *Expr) Parts() (list []*Expr) {
	for i := range e.Type.Fields {
		list = append(list, e.Member(i))
	}
	for i := range e.Type.Len {
		list = append(list, e.At(Index(i)))
	}
	return list
}

// Deref returns what e points to.
func (e *Expr) Deref() *Expr {
	switch {
	case e.Type.Elem.Size == 0:
		return ZeroOf(e.Type.Elem)
	case e.Op == Addr:
		return e.Args[0]
	}
	return &Expr{Op: Deref, Type: e.Type.Elem, Args: []*Expr{e}}
}

// Addr returns the address of e, which is a place or has size zero.
func (e *Expr) Addr() *Expr {
	switch {
	case e.Op == Deref:
		return e.Args[0]
	case e.Root().Op == Zero || e.Type.Size == 0:
		return Cast(PointerTo(e.Type), Prelude("suri_nothing", PointerTo(U8)))
	}
	return &Expr{Op: Addr, Type: PointerTo(e.Type), Args: []*Expr{e}}
}

// Offset returns the pointer e, moved by n elements.
func (e *Expr) Offset(n *Expr) *Expr {
	if n.Is(0) || e.Type.Elem.Size == 0 {
		return e
	}
	return &Expr{Op: Offset, Type: e.Type, Args: []*Expr{e, n}}
}

// Split returns the pointer e as one that is no Offset, and the elements by which e lies beyond it.
func (e *Expr) Split() (base, offset *Expr) {
	for base, offset = e, Index(0); base.Op == Offset; base = base.Args[0] {
		offset = offset.Plus(base.Args[1])
	}
	return base, offset
}

// ComposeOf returns an aggregate of type t.
func ComposeOf(t *Type, parts ...*Expr) *Expr {
	if t.Size == 0 {
		return ZeroOf(t)
	}
	return &Expr{Op: Compose, Type: t, Args: parts}
}

// MakeSlice returns a slice from its three fields.
func MakeSlice(data, length, capacity *Expr) *Expr {
	return ComposeOf(SliceOf(data.Type.Elem), data, length, capacity)
}

// Prelude returns a call of a pure function of the prelude or, with no arguments, one of its constants.
func Prelude(name string, result *Type, args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: result, Name: name, Args: args}
}

// The names in the prelude for a thread's place in the launch. All are I64 and never negative.
const (
	BlockIndex  = "suri_block"
	BlockCount  = "suri_blocks"
	ThreadIndex = "suri_thread"
	ThreadCount = "suri_threads" // a constant to the C compiler
	RoundCount  = "suri_rounds"  // in a batch of a loop over the launch; likewise a constant
)

// MaxRounds is the most that RoundCount can be.
const MaxRounds = kernel.Batch

// AxisPlace returns a thread's place in a tiled launch, along its columns (0), rows (1) or planes (2).
func AxisPlace(axis int64) *Expr { return Prelude(fmt.Sprint("suri_place", axis), I64) }

// AxisStride returns the threads of a tiled launch along an axis.
func AxisStride(axis int64) *Expr { return Prelude(fmt.Sprint("suri_stride", axis), I64) }

// Assumed returns whether the host has found that an assumption holds for this launch. That is a
// constant to the C compiler: see package interval.
func Assumed(assumption int) *Expr { return Prelude("suri_assumed", Bool, Int(I32, int64(assumption))) }

// NonNegative reports whether the integer e is known to be at least zero, read as signed.
func (e *Expr) NonNegative() bool {
	switch e.Op {
	case Const:
		return e.Int64() >= 0
	case Ref:
		return e.Var.NonNegative
	case Member:
		return e.Args[0].Type.Kind == Slice
	case Call:
		return len(e.Args) == 0
	case And:
		return e.Args[0].NonNegative() || e.Args[1].NonNegative()
	case Max:
		return e.Type.Kind == Signed && (e.Args[0].NonNegative() || e.Args[1].NonNegative())
	case Min, Div:
		return e.Args[0].NonNegative() && e.Args[1].NonNegative()
	case Shr, Rem:
		return e.Args[0].NonNegative()
	case Convert:
		from := e.Args[0]
		return from.Type.IsInteger() && from.Type.Size <= e.Type.Size &&
			(from.Type.Kind == Unsigned && from.Type.Size < e.Type.Size || from.Type.Kind == Signed && from.NonNegative())
	default:
		return false
	}
}

// NonNil reports whether the pointer e is known to point at something.
func (e *Expr) NonNil() bool {
	switch e.Op {
	case Addr, Offset:
		return true
	case Ref:
		return e.Var.Def != nil && e.Var.Def.NonNil()
	default:
		return false
	}
}

// ArgOffset returns where e lies in the argument block, if it is a fixed part of that.
func (e *Expr) ArgOffset() (int64, bool) {
	switch {
	case e.Op == Member:
		offset, ok := e.Args[0].ArgOffset()
		return offset + e.Args[0].Type.Fields[e.Field].Offset, ok
	case e.Op == Element && e.Args[1].Op == Const && e.Args[1].Bits < uint64(e.Args[0].Type.Len):
		offset, ok := e.Args[0].ArgOffset()
		return offset + e.Args[1].Int64()*e.Type.Size, ok
	}
	return 0, e.Op == Ref && e.Var.Space == Args
}
