package semantics

import (
	"math"
	"unsafe"

	"github.com/suri/suri/acc/device"
)

func digits(list ...int) (n int) {
	for _, d := range list {
		n = 10*n + d
	}
	return n
}

// A built-in function is called in its turn, like any other.
func builtinBeforeCall(one int) int {
	s := []int{1, 2, 3}
	shrink := func() int { s, one = s[1:], one+1; return 0 }
	return digits(len(s), min(one, 9), shrink(), len(s))
}

func logicBeforeCall(one int) int {
	bump := func() int { one++; return 0 }
	if was, _ := one > 0 && one < 2, bump(); was {
		return 1
	}
	return 2
}

func indexBeforeCall(one int) int {
	var a [3]int
	bump := func() int { one++; return 7 }
	a[min(one, 2)] = bump()
	return digits(a[:]...)
}

// C leaves it undefined to assign between objects that overlap in part.
func overlappingArrays(one int) (sum int) {
	var a [50]int
	for i := range a {
		a[i] = i * one
	}
	*(*[40]int)(a[one+2:]) = [40]int(a[one-1:])
	between := [40]int(a[one:])
	*(*[40]int)(a[one+1:]) = between
	for i, x := range a {
		sum += i * x
	}
	return sum
}

type window struct{ p *[9]int }

func move(dst, src window) { *dst.p = *src.p }

// The arrays overlap behind a field, behind a copy that changes, and from the second round on.
func hiddenOverlaps(one int) (sum int) {
	var a [40]int
	for i := range a {
		a[i] = i * one
	}
	var x, y [11]int
	dst, src := &x, &y
	for i := range 1 + one {
		*dst = *src
		dst, src = (*[11]int)(a[i+one:]), (*[11]int)(a[one-1:])
	}
	var to, from window
	to.p, from.p = (*[9]int)(a[13+one:]), (*[9]int)(a[12+one:])
	move(to, from)
	var held struct{ between [9]int }
	held.between = [9]int(a[25+one:])
	*(*[9]int)(a[26+one:]) = held.between
	for i, x := range a {
		sum += i * x
	}
	return sum
}

func sizeofCallsNothing[T any](x T) (calls int) {
	f := func() T { calls++; return x }
	size := int(unsafe.Sizeof(f()))
	return digits(size, calls)
}

func same[T any](x T) T { return x }

func localGenericType[T any](x T) T {
	type box struct{ content T }
	return same(box{x}).content
}

func twice(x int, f func(int) int) int { return f(f(x)) }
func double(x int) int                 { return 2 * x }
func quadruple(x int) int              { return twice(x, double) }

// A helper that is entered again through its argument does not recurse.
func helperReentered(one int) int { return twice(one, quadruple) }

type counter struct{ n int }

func (c counter) plus(x int) int { return c.n + x }
func (c *counter) add(x int) int { c.n += x; return c.n }

type wrapper struct {
	_ int8
	counter
}

// A method value holds a copy of its receiver, unless that is a pointer.
func methodValue(one int) int {
	w := wrapper{counter: counter{one}}
	plus, add := w.plus, w.add
	w.n = 2
	return digits(twice(0, plus), twice(1, add), plus(0))
}

func methodExpression(one int) int {
	w := wrapper{counter: counter{one}}
	add, plus := (*wrapper).add, counter.plus
	add(&w, 2)
	return digits(plus(w.counter, 1), (*counter).plus(&w.counter, 2))
}

// The bounds are constants whose difference, read as signed, is small and positive.
func emptyLoops(one int) (rounds int) {
	var a [2]int
	for i := same[uint64](math.MaxUint64); i < 2; i++ {
		rounds += a[one] + 1
	}
	return rounds
}

func loopVariablePerRound(one int) (sum int) {
	for i := 1; i < 7; i++ {
		p := &i
		*p += one
		sum = digits(sum, i)
	}
	return sum
}

type stack []int

func (s *stack) pop() int {
	top := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return top
}

// A method with a pointer receiver can change a variable of a slice type too.
func pointerMethodOfSlice(one int) int {
	s := stack{one, 2, 3}
	return digits(s.pop(), s.pop(), len(s))
}

// C's nextafter gives y where the two are equal.
func nextafterZero(one int) int {
	zero := float64(one - 1)
	return int(math.Float64bits(math.Nextafter(zero, -zero))>>63) + int(math.Float32bits(math.Nextafter32(float32(-zero), 0))>>30)
}

// NVIDIA's assembler has made +32768 of this.
func negatedInt16(least int16) int { return int(-least) + int(least/-1) + int(int16(-int32(least))) }

// NVRTC has taken these for numbers.
func dividedByConstantZero(one int) (nans int) {
	var zero float32
	zero *= 2
	for _, x := range [...]float32{zero / zero, 1/zero - 1/zero} {
		if math.IsNaN(float64(x)) && device.IsNaN(x) {
			nans += one
		}
	}
	return nans
}
