package semantics

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

//suri:kernel
func byThread(t *device.Thread, visits []int32) {
	if i := t.Block()*t.BlockSize() + t.Index(); i < len(visits) {
		visits[i]++
	}
}

//suri:kernel
func byWarp(t *device.Thread, visits []int32) {
	if i := t.Block()*(t.BlockSize()/t.WarpSize()) + t.Warp(); i < len(visits) && t.FirstInWarp() {
		visits[i]++
	}
}

//suri:kernel
func byBlock(t *device.Thread, visits []int32) {
	if t.FirstInBlock() {
		visits[t.Block()]++
	}
}

//suri:kernel
func byStride(t *device.Thread, visits []int32) {
	for i := t.Block()*t.BlockSize() + t.Index(); i < len(visits); i += t.NumBlocks() * t.BlockSize() {
		visits[i]++
	}
}

//suri:kernel
func byQueue(t *device.Thread, visits, next []int32) {
	for i := device.AtomicAdd(&next[0], 1); int(i) < len(visits); i = device.AtomicAdd(&next[0], 1) {
		visits[i]++
	}
}

func TestKernelsWithoutSpreadingLoopsVisitEveryItem(t *testing.T) {
	const n, few = 2500, 50
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		visitsOnce := func(name string, n int, launch func(visits acc.Buffer[int32])) {
			visits := acctest.Alloc[int32](t, a, n)
			launch(visits)
			assert.True(t, slices.Equal(slices.Repeat([]int32{1}, n), acctest.Download(t, s, visits)), name)
		}
		visitsOnce("threads", n, func(v acc.Buffer[int32]) { launchByThread(s, acc.Over(n), v) })
		visitsOnce("blocks of the default size", n, func(v acc.Buffer[int32]) { launchByThread(s, acc.Blocks((n+255)/256), v) })
		visitsOnce("blocks of threads", n, func(v acc.Buffer[int32]) { launchByThread(s, acc.Blocks((n+63)/64).Threads(64), v) })
		visitsOnce("warps", few, func(v acc.Buffer[int32]) { launchByWarp(s, acc.Warps(few).Threads(64), v) })
		visitsOnce("blocks", few, func(v acc.Buffer[int32]) { launchByBlock(s, acc.Blocks(few).Threads(64), v) })
		visitsOnce("strides", n, func(v acc.Buffer[int32]) { launchByStride(s, acc.Over(n).MaxBlocks(2), v) })
		visitsOnce("a queue", n, func(v acc.Buffer[int32]) {
			launchByQueue(s, acc.Over(n).MaxBlocks(2), v, acctest.Alloc[int32](t, a, 1))
		})
	})
}

func TestALaunchThatWouldLeaveItemsUndoneFails(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, g := range []acc.Grid{acc.Over(2500).MaxBlocks(2), acc.Over2(1<<25, 1<<25)} {
			s := acctest.Stream(t, a)
			launchByThread(s, g, acctest.Alloc[int32](t, a, 2500))
			assert.ErrorContains(t, s.Close(), "kernel semantics.byThread takes its items from t.Block(), so it needs all")
		}
	})
}
