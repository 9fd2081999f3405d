package event_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/suri/suri/event"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errFirst, errSecond = errors.New("first"), errors.New("second")

func completed(err error) event.Event {
	e, complete := event.New()
	complete(err)
	return e
}

func TestOnlyTheFirstCompletionCounts(t *testing.T) {
	e, complete := event.New()
	require.NoError(t, e.Err())
	complete(errFirst)
	complete(errSecond)
	complete(nil)
	<-e.Done()
	require.Equal(t, errFirst, e.Err())
	require.Equal(t, errFirst, e.Wait(t.Context()))
}

func TestAfterFunc(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, complete := event.New()
		calls := make(chan error, 4)
		note := func(err error) { calls <- err }

		stopKept, stopStopped := event.AfterFunc(e, note), event.AfterFunc(e, note)
		require.True(t, stopStopped())
		require.False(t, stopStopped())
		synctest.Wait()
		require.Empty(t, calls)

		complete(errFirst)
		require.False(t, stopKept())
		require.False(t, event.AfterFunc(e, note)())
		synctest.Wait()
		require.Len(t, calls, 2)
		require.Equal(t, []error{errFirst, errFirst}, []error{<-calls, <-calls})
	})
}

func TestAllWaitsForEveryEventDespiteAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		last, complete := event.New()
		result := make(chan error, 1)
		go func() { result <- event.All(t.Context(), completed(nil), completed(errFirst), last) }()
		synctest.Wait()
		require.Empty(t, result)
		complete(errSecond)
		require.Equal(t, errFirst, <-result)
		require.NoError(t, event.All(t.Context()))
	})
}

func TestAny(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never, _ := event.New()
		soon, complete := event.New()
		time.AfterFunc(time.Second, func() { complete(errFirst) })
		i, err := event.Any(t.Context(), never, soon, never)
		require.Equal(t, []any{1, errFirst}, []any{i, err})

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		i, err = event.Any(ctx, never)
		require.Equal(t, []any{-1, context.DeadlineExceeded}, []any{i, err})
		i, err = event.Any(ctx, never, completed(nil))
		require.Equal(t, []any{1, nil}, []any{i, err})
		_, err = event.Any(ctx)
		require.ErrorContains(t, err, "at least one")
	})
}

func TestElapsedPassesOnAFailure(t *testing.T) {
	_, err := event.Elapsed(completed(errFirst), completed(nil))
	require.Equal(t, errFirst, err)
}
