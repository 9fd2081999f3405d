package ir

import (
	"go/token"
	"math"
	"slices"
)

// An Op is the operation at the root of an expression.
type Op uint8

// The operations. Those from Add to Max take and give one type, except that the count of a shift
// is a U64.
const (
	Const Op = iota // a scalar: Bits
	Zero            // of an aggregate or pointer
	Ref             // Var

	Add
	Sub
	Mul
	Div // by zero gives 0 for integers
	Rem // by zero gives the dividend
	And
	Or
	Xor
	Shl
	Shr
	Min
	Max

	Eq
	Ne
	Lt
	Le
	AndAlso
	OrElse
	Not
	Neg
	Convert // between numbers by value, or between pointers

	Member  // field Field of a struct or slice
	Element // of an array
	Deref
	Addr
	Offset  // a pointer plus a number of elements
	Compose // an aggregate from all its parts
	Call    // Name, a pure function or a constant of the prelude
)

// An Expr is a pure expression. It is never changed once built, so trees may share nodes.
type Expr struct {
	Op    Op
	Type  *Type
	Args  []*Expr
	Bits  uint64 // an integer extended to 64 bits, or a float as a float64
	Var   *Var
	Field int
	Name  string

	Helper *Helper // what a Call computes, if that is not left to the prelude or the C library
}

// A Space says where a Var lives.
type Space uint8

// The spaces.
const (
	Local Space = iota
	Args        // the kernel's argument block
	Table       // a read-only global, initialised by Def
)

// A Var is a variable.
type Var struct {
	Name    string
	Type    *Type
	Pos     token.Pos
	Space   Space
	Mutable bool // it may change after its Decl
	Aliased bool // it may change through a pointer

	// Restrict says that, if interval.Disjoint is Assumed, all access to its buffer goes through it.
	Restrict bool

	// What is known of a Var that is not Mutable.
	Def         *Expr // its value when it was declared
	NonNegative bool
	Below       *Expr // a Stable bound that it is less than
}

// Expr returns a reference to v.
func (v *Var) Expr() *Expr { return &Expr{Op: Ref, Type: v.Type, Var: v} }

// Int returns the integer v as a t, wrapped.
func Int(t *Type, v int64) *Expr {
	spare := 64 - t.Bits()
	if t.Kind == Signed {
		return &Expr{Op: Const, Type: t, Bits: uint64(v << spare >> spare)}
	}
	return &Expr{Op: Const, Type: t, Bits: uint64(v) << spare >> spare}
}

// Index returns v as an I64.
func Index(v int64) *Expr { return Int(I64, v) }

// Real returns v as the float type t, rounded.
func Real(t *Type, v float64) *Expr {
	if t == F32 {
		v = float64(float32(v))
	}
	return &Expr{Op: Const, Type: t, Bits: math.Float64bits(v)}
}

// Truth returns v as a Bool.
func Truth(v bool) *Expr {
	if v {
		return &Expr{Op: Const, Type: Bool, Bits: 1}
	}
	return &Expr{Op: Const, Type: Bool}
}

// ZeroOf returns the zero value of t.
func ZeroOf(t *Type) *Expr {
	if t.IsScalar() {
		return &Expr{Op: Const, Type: t}
	}
	return &Expr{Op: Zero, Type: t}
}

// Int64 returns the value of an integer constant.
func (e *Expr) Int64() int64 { return int64(e.Bits) }

// Float64 returns the value of a float constant.
func (e *Expr) Float64() float64 { return math.Float64frombits(e.Bits) }

// Is reports whether e is the integer or Bool constant v.
func (e *Expr) Is(v int64) bool { return e.Op == Const && e.Type.Kind != Float && e.Int64() == v }

// Equal reports whether a and b are the same tree.
func Equal(a, b *Expr) bool {
	return a == b || a.Op == b.Op && a.Type.Name == b.Type.Name && a.Bits == b.Bits && a.Var == b.Var &&
		a.Field == b.Field && a.Name == b.Name && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Any reports whether f is true of e or of anything in it.
func (e *Expr) Any(f func(*Expr) bool) bool {
	return f(e) || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Any(f) })
}

// Mentions reports whether v occurs in e.
func (e *Expr) Mentions(v *Var) bool { return e.Any(func(e *Expr) bool { return e.Var == v }) }

// Stable reports whether e has the same value wherever it is in scope.
func (e *Expr) Stable() bool {
	switch e.Op {
	case Ref:
		return !e.Var.Mutable
	case Deref:
		return false
	case Addr:
		place := e.Args[0]
		for ; place.Op == Member || place.Op == Element; place = place.Args[0] {
			if place.Op == Element && !place.Args[1].Stable() {
				return false
			}
		}
		return place.Op == Ref || place.Args[0].Stable()
	default:
		return !slices.ContainsFunc(e.Args, func(a *Expr) bool { return !a.Stable() })
	}
}

// Root returns the Ref, Deref or value of which e is a part.
func (e *Expr) Root() *Expr {
	for e.Op == Member || e.Op == Element {
		e = e.Args[0]
	}
	return e
}

// FixedPlace reports whether e is a variable, or a part of one that is always the same.
func (e *Expr) FixedPlace() bool {
	for e.Op == Member || e.Op == Element && e.Args[1].Op == Const {
		e = e.Args[0]
	}
	return e.Op == Ref
}

// Rewrite returns e with each part for which f gives a result replaced by it, folded anew.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	if r := f(e); r != nil {
		return r
	}
	args := make([]*Expr, len(e.Args))
	for i, a := range e.Args {
		args[i] = a.Rewrite(f)
	}
	if slices.Equal(args, e.Args) {
		return e
	}
	switch {
	case e.Op >= Add && e.Op <= OrElse:
		return Binary(e.Op, args[0], args[1])
	case e.Op == Convert:
		return Cast(e.Type, args[0])
	case e.Op == Member:
		return args[0].Member(e.Field)
	case e.Op == Deref:
		return args[0].Deref()
	}
	rebuilt := *e
	rebuilt.Args = args
	return &rebuilt
}

// Expand returns e with each variable for which through is true replaced by its Def.
// It gives up on a variable once the result has grown large.
func (e *Expr) Expand(through func(*Var) bool) *Expr {
	budget := 256
	var expand func(*Expr) *Expr
	expand = func(e *Expr) *Expr {
		if e.Op != Ref || e.Var.Space != Local || e.Var.Def == nil || budget == 0 || !through(e.Var) {
			return nil
		}
		budget--
		return e.Var.Def.Rewrite(expand)
	}
	return e.Rewrite(expand)
}

// Expanded returns e with every variable that has a Def replaced by it.
func (e *Expr) Expanded() *Expr { return e.Expand(func(*Var) bool { return true }) }
