package cpu

import (
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/race"
)

// crowded returns a scheduler that has run a job for a crowd.
func crowded(t *testing.T) *scheduler {
	t.Helper()
	const places, blocks = 9, 1000
	s, err := newScheduler(places)
	require.NoError(t, err)
	var ran atomic.Int64
	s.run(testJob(driver.Normal, blocks, func(lo, hi int) { ran.Add(int64(hi - lo)) }))
	require.EqualValues(t, blocks, ran.Load())
	return s
}

func TestBellIsRungForACrowdAndClosedWithTheScheduler(t *testing.T) {
	if race.Enabled {
		t.Skip("the bell is silent under the race detector")
	}
	s := crowded(t)
	require.Len(t, s.bell.files, s.places-1)
	require.NoError(t, s.close())
	for _, file := range s.bell.files {
		require.ErrorIs(t, file.Close(), os.ErrClosed)
	}
}

func TestManyAcceleratorsShareTheDescriptors(t *testing.T) {
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(open)
	}
	first := crowded(t)
	before := descriptors()
	for range 20 {
		defer crowded(t).close()
	}
	require.NoError(t, first.close())
	require.Equal(t, before, descriptors())
}

func TestBellLetsASynctestBubbleGoIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := crowded(t)
		defer s.close()
		require.Empty(t, s.bell.files)
		synctest.Wait()
	})
}
