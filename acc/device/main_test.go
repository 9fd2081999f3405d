package device_test

//go:generate go tool surigen

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// everywhere runs test with a stream on each executor and back end.
func everywhere(t *testing.T, test func(t *testing.T, a acc.Accelerator, s stream.Stream)) {
	t.Helper()
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) { test(t, a, acctest.Stream(t, a)) })
}

// faultOf runs launch on a stream of its own, and returns the fault with which that fails.
func faultOf(t *testing.T, a acc.Accelerator, launch func(s stream.Stream)) *acc.Fault {
	t.Helper()
	s := acctest.Stream(t, a)
	launch(s)
	var fault *acc.Fault
	require.ErrorAs(t, s.Sync(context.Background()), &fault)
	require.ErrorIs(t, s.Close(), fault)
	return fault
}

func generate[T any](n int, f func(i int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}
