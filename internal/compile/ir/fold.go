package ir

import (
	"math/bits"
	"slices"
)

// Binary returns a op b, for op from Add to OrElse.
func Binary(op Op, a, b *Expr) *Expr {
	t := a.Type
	if op >= Eq {
		t = Bool
	}
	var folded *Expr
	switch both := a.Op == Const && b.Op == Const; {
	case both && a.Type.Kind == Float:
		folded = foldFloat(op, t, a.Float64(), b.Float64())
	case both && a.Type.Kind == Signed:
		folded = foldInteger(op, t, a.Int64(), b.Int64())
	case both:
		folded = foldInteger(op, t, a.Bits, b.Bits)
	case a.Type.Kind != Float:
		folded = simplify(op, a, b)
	}
	if folded != nil {
		return folded
	}
	return &Expr{Op: op, Type: t, Args: []*Expr{a, b}}
}

// Plus returns e + b.
func (e *Expr) Plus(b *Expr) *Expr { return Binary(Add, e, b) }

// Minus returns e - b.
func (e *Expr) Minus(b *Expr) *Expr { return Binary(Sub, e, b) }

// Times returns e * b.
func (e *Expr) Times(b *Expr) *Expr { return Binary(Mul, e, b) }

// CeilDiv returns e / b rounded up, for operands that are not negative.
func (e *Expr) CeilDiv(b *Expr) *Expr { return Binary(Div, e.Plus(b).Minus(Index(1)), b) }

// Over returns e / b, for I64 operands that are not negative.
func (e *Expr) Over(b *Expr) *Expr { return Cast(I64, Binary(Div, Cast(U64, e), Cast(U64, b))) }

// Less returns e < b.
func (e *Expr) Less(b *Expr) *Expr { return Binary(Lt, e, b) }

// Conjunction returns the condition that all of terms hold. It tests each once.
func Conjunction(terms ...*Expr) *Expr {
	all := Truth(true)
	for _, term := range AppendNew(nil, terms...) {
		all = Binary(AndAlso, all, term)
	}
	return all
}

// AppendNew appends to list those of exprs that it does not hold yet.
func AppendNew(list []*Expr, exprs ...*Expr) []*Expr {
	for _, e := range exprs {
		if !slices.ContainsFunc(list, func(other *Expr) bool { return Equal(other, e) }) {
			list = append(list, e)
		}
	}
	return list
}

// foldCommon folds what floats and integers have in common, and otherwise returns the result's value.
func foldCommon[T int64 | uint64 | float64](op Op, a, b T) (T, *Expr) {
	switch op {
	case Add:
		return a + b, nil
	case Sub:
		return a - b, nil
	case Mul:
		return a * b, nil
	case Div:
		return a / b, nil
	case Min:
		return min(a, b), nil
	case Max:
		return max(a, b), nil
	case Eq:
		return 0, Truth(a == b)
	case Ne:
		return 0, Truth(a != b)
	case Lt:
		return 0, Truth(a < b)
	default:
		return 0, Truth(a <= b)
	}
}

// foldFloat works in float64 for both widths: for one operation, rounding twice gives the same float32.
func foldFloat(op Op, t *Type, a, b float64) *Expr {
	v, truth := foldCommon(op, a, b)
	if truth != nil {
		return truth
	}
	return Real(t, v)
}

func foldInteger[T int64 | uint64](op Op, t *Type, a, b T) *Expr {
	var v T
	switch {
	case op == Div && b == 0:
	case op == Rem && b == 0:
		v = a
	case op == Rem:
		v = a % b
	case op == And || op == AndAlso:
		v = a & b
	case op == Or || op == OrElse:
		v = a | b
	case op == Xor:
		v = a ^ b
	case op == Shl:
		v = a << uint64(b)
	case op == Shr:
		v = a >> uint64(b)
	default:
		var truth *Expr
		if v, truth = foldCommon(op, a, b); truth != nil {
			return truth
		}
	}
	return Int(t, int64(v))
}

// simplify applies the identities of integers and truth values, or returns nil.
func simplify(op Op, a, b *Expr) *Expr {
	powerOfTwo := b.Op == Const && b.Int64() > 0 && b.Bits&(b.Bits-1) == 0
	switch {
	case b.Is(0) && (op == Add || op == Sub || op == Or || op == Xor || op == Shl || op == Shr || op == OrElse),
		b.Is(1) && (op == Mul || op == Div || op == AndAlso),
		a.Is(0) && (op == Mul || op == And || op == AndAlso),
		a.Is(1) && op == OrElse,
		b.Is(0) && op == Max && a.NonNegative():
		return a
	case a.Is(0) && (op == Add || op == Or || op == Xor || op == OrElse),
		a.Is(1) && (op == Mul || op == AndAlso),
		b.Is(0) && (op == Mul || op == And || op == AndAlso),
		b.Is(1) && op == OrElse:
		return b
	case op == Rem && b.Is(1), op == Sub && Equal(a, b):
		return ZeroOf(a.Type)
	case op == Add && b.Op == Sub && Equal(b.Args[1], a):
		return b.Args[0]
	case op == Sub && a.Op == Add && Equal(a.Args[0], b):
		return a.Args[1]
	case op == Div && powerOfTwo && a.NonNegative():
		return Binary(Shr, a, Int(U64, int64(bits.TrailingZeros64(b.Bits))))
	case op == Rem && powerOfTwo && a.NonNegative():
		return Binary(And, a, Int(a.Type, b.Int64()-1))
	}
	return nil
}

// Negate returns -e, or !e for a Bool.
func Negate(e *Expr) *Expr {
	switch {
	case e.Op == Const && e.Type.Kind == Float:
		return Real(e.Type, -e.Float64())
	case e.Type.Kind == Float:
		return &Expr{Op: Neg, Type: e.Type, Args: []*Expr{e}}
	case e.Type != Bool:
		return ZeroOf(e.Type).Minus(e)
	case e.Op == Const:
		return Truth(e.Is(0))
	case e.Op == Not:
		return e.Args[0]
	}
	return &Expr{Op: Not, Type: Bool, Args: []*Expr{e}}
}

// Cast returns the number or pointer e as a t.
func Cast(t *Type, e *Expr) *Expr {
	from := e.Type
	switch {
	case from.Name == t.Name:
		return e
	case e.Op == Convert && t.IsInteger() && from.IsInteger() && e.Args[0].Type.IsInteger() && from.Size >= t.Size:
		return Cast(t, e.Args[0])
	case from.Kind == Float && t.IsInteger() && t.Size < 4:
		return Cast(t, Cast(I32, e)) // or clang assumes that it fits, and an index made of it may not
	case e.Op != Const:
	case t.IsInteger() && from.Kind != Float:
		return Int(t, e.Int64())
	case t.Kind == Float && from.Kind == Float:
		return Real(t, e.Float64())
	case t.Kind == Float && e.Bits < 1<<53:
		return Real(t, float64(e.Bits))
	case t.IsInteger() && e.Float64() > -1<<53 && e.Float64() < 1<<53:
		return Int(t, int64(e.Float64()))
	}
	return &Expr{Op: Convert, Type: t, Args: []*Expr{e}}
}
