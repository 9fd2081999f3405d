package call

import (
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// MaxItems is the most items that one call takes.
const MaxItems = math.MaxInt32

// Package kernels exports these.
var (
	ErrSize     = ArgumentError("wrong size")
	ErrTooLarge = ArgumentError("too large")
)

// ArgumentError returns a new kind of [acc.ErrArgument].
func ArgumentError(name string) error { return &argumentError{name} }

type argumentError struct{ name string }

func (e *argumentError) Error() string { return e.name }

func (*argumentError) Unwrap() error { return acc.ErrArgument }

// Refused fails s with the first of the checks that is an error, and reports whether there was one.
func Refused(s stream.Stream, name string, checks ...error) bool {
	for _, err := range checks {
		if err != nil {
			s.Fail(fmt.Errorf("%s: %w", name, err))
			return true
		}
	}
	return false
}

// CheckLen checks that the named buffer has want elements.
func CheckLen(name string, got, want int) error {
	if got != want {
		return fmt.Errorf("%w: %s has %d elements, want %d", ErrSize, name, got, want)
	}
	return nil
}

// CheckOptionalLen is CheckLen for a buffer that may be left out.
func CheckOptionalLen(name string, got, want int) error {
	if got == 0 {
		return nil
	}
	return CheckLen(name, got, want)
}

// CheckItems checks that there are at most MaxItems of the named things.
func CheckItems(name string, n int) error {
	if n > MaxItems {
		return fmt.Errorf("%w: there are %d %s, and the limit is %d", ErrTooLarge, n, name, MaxItems)
	}
	return nil
}

// CheckApart catches a call that was meant to work in place, and cannot.
func CheckApart[T any](dst, src acc.Buffer[T]) error {
	if dst == src && dst.Len() > 0 {
		return fmt.Errorf("%w: an output is the same buffer as its input, want another", acc.ErrArgument)
	}
	return nil
}

// An Output is a buffer that a call writes.
type Output struct {
	name   string
	region engine.Region
}

// Out gives a buffer its name for [CheckOutputs].
func Out[T any](name string, b acc.Buffer[T]) Output { return Output{name, regionOf(b)} }

// CheckOutputs checks that no two outputs have a byte in common.
func CheckOutputs(outputs ...Output) error {
	for i, a := range outputs {
		for _, b := range outputs[i+1:] {
			if a.region.Overlaps(b.region) {
				return fmt.Errorf("%w: %s and %s overlap, want each in memory of its own", acc.ErrArgument, a.name, b.name)
			}
		}
	}
	return nil
}

// CheckWord checks that T can travel as a [Word].
func CheckWord[T any]() error {
	if size := SizeOf[T](); size != 4 && size != 8 {
		return fmt.Errorf("%w: a %T has %d bytes, want 4 or 8", acc.ErrArgument, *new(T), size)
	}
	return nil
}

// CheckOp checks a kernels.Op.
func CheckOp(op int) error {
	const ops = 3
	if op < 0 || op >= ops {
		return fmt.Errorf("%w: the Op is %d, want Sum, Min or Max", acc.ErrArgument, op)
	}
	return nil
}
