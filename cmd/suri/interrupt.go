package main

import "context"

// orInterrupted returns what f returns, or abandons f when ctx ends: a read from
// a terminal or a pipe cannot be cancelled.
func orInterrupted[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var (
		value, zero T
		err         error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = f()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}
