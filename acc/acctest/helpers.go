package acctest

import (
	"context"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// Stream returns a new stream, which closes with its accelerator.
func Stream(tb testing.TB, a acc.Accelerator, options ...stream.Option) stream.Stream {
	tb.Helper()
	s, err := a.NewStream(options...)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// Alloc returns n zeroed elements.
func Alloc[T any](tb testing.TB, a acc.Accelerator, n int) acc.Buffer[T] {
	tb.Helper()
	b, err := acc.Alloc[T](a, n)
	if err != nil {
		tb.Fatal(err)
	}
	return b
}

// Upload returns a new buffer, and enqueues on s a copy to it of what xs holds now.
func Upload[T any](tb testing.TB, s stream.Stream, xs []T) acc.Buffer[T] {
	tb.Helper()
	b := Alloc[T](tb, acc.Of(s), len(xs))
	acc.Upload(s, b, append([]T(nil), xs...))
	return b
}

// Download waits for s, and returns what b then holds. It ends the test if s
// has failed.
func Download[T any](tb testing.TB, s stream.Stream, b acc.Buffer[T]) []T {
	tb.Helper()
	xs := make([]T, b.Len())
	acc.Download(s, xs, b)
	if err := s.Sync(context.Background()); err != nil {
		tb.Fatal(err)
	}
	return xs
}
