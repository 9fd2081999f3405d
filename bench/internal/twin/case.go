package twin

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
)

// A Case collects the arguments of a kernel and its twin.
type Case struct {
	*harness.Env

	// Tolerance is how far an element may differ from the twin's, relative to the
	// larger of 1 and its magnitude. The twins fuse multiply-adds, and Go does not.
	Tolerance float64

	// Strays is the share of elements that may differ by more, in a kernel where
	// rounding can change which branch is taken.
	Strays float64

	params, inputs harness.Values
	outputs        map[string]output
}

func newCase(env *harness.Env) *Case {
	return &Case{Env: env, params: harness.Values{}, inputs: harness.Values{}, outputs: map[string]output{}}
}

// Number is a type of argument or of result.
type Number interface {
	int | int32 | uint8 | float32 | float64
}

// Num passes x to the twin, and returns it.
func Num[T Number](c *Case, name string, x T) T {
	c.params[name] = x
	return x
}

// In passes xs to the twin, and returns a buffer that holds them.
func In[T any](c *Case, name string, xs []T) acc.Buffer[T] {
	c.inputs[name] = xs
	return harness.Upload(c.Env, xs)
}

// InOut is like [In], for elements that the kernel changes.
func InOut[T Number](c *Case, name string, xs []T) acc.Buffer[T] {
	b := In(c, name, xs)
	c.outputs[name] = &result[T]{env: c.Env, buffer: b}
	return b
}

// Out is like [InOut], for n zeros.
func Out[T Number](c *Case, name string, n int) acc.Buffer[T] {
	b := harness.Alloc[T](c.Env, n)
	c.params[name] = n * int(unsafe.Sizeof(T(0)))
	c.outputs[name] = &result[T]{env: c.Env, buffer: b}
	return b
}

// An output is a [result] of any type.
type output interface {
	theirs() any // makes the slice that takes the twin's elements
	download() error
	written() error
	agrees(tolerance, strays float64) error
}

type result[T Number] struct {
	env       *harness.Env
	buffer    acc.Buffer[T]
	got, want []T
}

func (r *result[T]) theirs() any {
	r.want = make([]T, r.buffer.Len())
	return r.want
}

func (r *result[T]) download() (err error) {
	r.got, err = harness.Download(r.env, r.buffer)
	return err
}

func (r *result[T]) written() error {
	if !slices.ContainsFunc(r.got, func(x T) bool { return x != 0 }) {
		return errors.New("every element is zero")
	}
	return nil
}

func (r *result[T]) agrees(tolerance, strays float64) error {
	differ, first := 0, 0
	for i, got := range r.got {
		want := r.want[i]
		if got == want || math.Abs(float64(got)-float64(want)) <= tolerance*max(1, math.Abs(float64(want))) {
			continue
		}
		if differ++; differ == 1 {
			first = i
		}
	}
	if float64(differ) > strays*float64(len(r.got)) {
		return fmt.Errorf("%d of %d elements differ from the twin's: element %d is %v, want %v",
			differ, len(r.got), first, r.got[first], r.want[first])
	}
	return r.written()
}
