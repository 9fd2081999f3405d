package babel

import (
	"fmt"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
)

// The arrays repeat a random pattern, so that gigabytes need not be drawn or
// passed to the baseline. Its length is prime, so a wrong stride cannot hide in it.

// repeat returns a buffer of n elements that repeats pattern.
func repeat[T any](env *harness.Env, pattern []T, n int) acc.Buffer[T] {
	b := harness.Alloc[T](env, n)
	acc.Upload(env.Stream, b.Slice(0, len(pattern)), pattern)
	for done := len(pattern); done < n; done *= 2 {
		more := min(done, n-done)
		acc.Copy(env.Stream, b.Slice(done, done+more), b.Slice(0, more))
	}
	return b
}

// checkRepeats says whether all of b repeats pattern.
func checkRepeats[T comparable](env *harness.Env, b acc.Buffer[T], pattern []T) error {
	got := make([]T, len(pattern))
	for start := 0; start < b.Len(); start += len(pattern) {
		n := min(len(pattern), b.Len()-start)
		acc.Download(env.Stream, got[:n], b.Slice(start, start+n))
		harness.Require(env.Stream.Sync(env.Ctx))
		if !slices.Equal(got[:n], pattern[:n]) {
			return fmt.Errorf("from element %d on: %w", start, harness.Equal(got[:n], pattern[:n]))
		}
	}
	return nil
}
