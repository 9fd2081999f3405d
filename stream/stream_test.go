package stream_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// The behaviour that all back ends share is tested in acc/acctest.

func TestBadOptions(t *testing.T) {
	a := acctest.Open(t, acctest.Targets()[0])
	_, err := a.NewStream(stream.WithPriority(stream.High + 1))
	require.ErrorIs(t, err, acc.ErrArgument)
	require.ErrorContains(t, err, "priority 2")
	_, err = a.NewStream(stream.WithDepth(0))
	require.ErrorContains(t, err, "the depth is 0")
}

func TestCloseReportsWorkThatCameTooLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := acctest.Stream(t, acctest.Open(t, acctest.Targets()[0]), stream.WithName("loader"))
		gate, open := event.New()
		s.Wait(gate)
		closed := make(chan error)
		go func() { closed <- s.Close() }()
		synctest.Wait()

		s.HostFunc(func(context.Context) error { return nil })
		open(nil)
		err := <-closed
		require.ErrorIs(t, err, stream.ErrClosed)
		require.ErrorContains(t, err, "enqueued while the stream drained: loader is closed")
	})
}
