package opt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

// hop counts the records of a list, each of which begins with its length.
//
//suri:kernel
func hop(t *device.Thread, count, records []int32) {
	n := int32(0)
	for at := 0; at < len(records); at += int(records[at]) {
		n++
	}
	if t.FirstInBlock() {
		count[0] = n
	}
}

//suri:kernel
func setOnes(t *device.Thread, x []int32, n int) {
	if n > len(x) {
		panic("too many")
	}
	for i := t.Block()*t.BlockSize() + t.Index(); i < n; i += t.NumBlocks() * t.BlockSize() {
		x[i] = 1
	}
}

func TestOnlyALoopThatMayNotEndWatchesForFaults(t *testing.T) {
	const watch = "if (suri_abandoned(suri_state"
	body := func(source string) string { return source[strings.LastIndex(source, "__global__"):] }
	require.Contains(t, body(registered(suriKernel_hop).CUDASource()), watch)
	require.NotContains(t, body(registered(suriKernel_setOnes).CUDASource()), watch)
}

func TestLoopOverWhatAFaultLeftUnwrittenEnds(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, count, one := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 1), acc.Blocks(1)
		written, unwritten := acctest.Alloc[int32](t, a, 100), acctest.Alloc[int32](t, a, 100)
		launchSetOnes(s, one, written, 100)
		launchHop(s, one, count, written)
		require.Equal(t, []int32{100}, acctest.Download(t, s, count))

		launchSetOnes(s, one, unwritten, 101)
		launchHop(s, one, count, unwritten)
		require.ErrorContains(t, s.Close(), "too many")
	})
}

func TestLoopsThatCountOrHalveDoNotWatch(t *testing.T) {
	p := pass{"cuda", "watch-faults"}
	assert.Contains(t, p.changes(t, "skipsItsStep"), "loop watching for faults {")
	p.leavesAlone(t, "inclusive", "downwards", "halves")
}
