package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/hostcuda"
)

// shrinking has inner loops that lower their own bounds, in a loop that counts down.
//
//suri:kernel
func shrinking(t *device.Thread, rounds, bounds []int32) {
	if !t.FirstInGrid() {
		return
	}
	for k := len(bounds) - 1; k >= 0; k-- {
		bound := &bounds[k]
		for i := int32(0); i <= *bound; i++ {
			*bound--
		}
		n := 10
		p := &n
		for i := 0; i <= n; i++ {
			*p--
		}
		rounds[k] = int32(n)
	}
}

func TestInnerLoopSeesStoresToItsBound(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, rounds := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 2)
		bounds := acctest.Upload(t, s, []int32{10, 20})
		launchShrinking(s, acc.Over(1), rounds, bounds)
		assert.Equal(t, []int32{4, 4}, acctest.Download(t, s, rounds))
		assert.Equal(t, []int32{4, 9}, acctest.Download(t, s, bounds))
	})
}

// chase finds its bound by way of an index, which it changes if out is at.
//
//suri:kernel
func chase(t *device.Thread, out, at []int32) {
	if t.FirstInGrid() {
		for i := int32(0); i < at[at[0]]; i++ { //nolint:intrange // a range would load its bound once
			out[0] = 2
			out[3]++
		}
	}
}

func TestLoopWhoseBuffersOverlapLoadsItsBoundAfresh(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		at := acctest.Upload(t, s, []int32{1, 9, 5, 0})
		launchChase(s, acc.Over(1), at, at)
		require.Equal(t, []int32{2, 9, 5, 5}, acctest.Download(t, s, at))
	})
}

func TestCountedLoopsTakeOneForm(t *testing.T) {
	for _, p := range []pass{{"cpu", "counted-loops"}, {"cuda", "counted-loops"}} {
		for _, kernel := range []string{"inclusive", "downwards", "while"} {
			assert.NotContains(t, p.changes(t, kernel), "loop {")
		}
		assert.Regexp(t, `(?s)version args.n <= 254 {.*for .*else {\s+loop {`, p.changes(t, "mayWrap"))
		p.leavesAlone(t, "storedBound", "skipsItsStep", "halves")
	}
}

func TestLoadedBoundIsFixedOnlyIfNothingCanStoreToIt(t *testing.T) {
	gpu := pass{"cuda", "counted-loops"}
	assert.Contains(t, gpu.changes(t, "loadedBound"), "version suri_assumed(0) {")
	gpu.leavesAlone(t, "boundBehindBarrier")
	pass{"cpu", "counted-loops"}.leavesAlone(t, "loadedBound") // nothing tells it that the buffers are apart
}
