package views_test

import (
	"math/bits"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/runtime/interval"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/testing/hostcuda"
)

func TestGPUAssumesAllThatHoldsOfViews(t *testing.T) {
	if err := hostcuda.Available(); err != nil {
		t.Skip(err)
	}
	var broken uint64
	a := acctest.Open(t, acctest.Target{Name: "host", Open: func() (acc.Accelerator, error) {
		return hostcuda.Open(func(k *kernel.Kernel, v *kernel.Variant) {
			assert.Equal(t, []int{kernel.Batch, 64}, []int{v.Rounds, v.TileCols}, "its blocks are tiles, and its rounds come in batches")
			program, err := interval.Parse(k.Assumptions)
			assert.NoError(t, err)
			assert.True(t, strings.Contains(k.Assumptions, "fits") && strings.Contains(k.Assumptions, "writes"))
			broken = 1<<interval.Narrow | 1<<interval.Disjoint
			for _, step := range program {
				if step.Op == interval.Need {
					broken |= 1 << step.A
				}
			}
			broken &^= v.Assumed
		})
	}})
	s, u := acctest.Stream(t, a), acc.View3Of(acctest.Alloc[float64](t, a, 2*66*66), 2, 66, 66)
	brokenBy := func(out, in acc.View2[float64]) uint64 {
		launchRelax(s, acc.Over(out.Len()).Threads(128).MaxBlocks(100), out, in)
		require.NoError(t, s.Sync(t.Context()))
		return broken
	}
	assert.Zero(t, brokenBy(u.Select(0, 0), u.Select(0, 1)))
	assert.Equal(t, 1, bits.OnesCount64(brokenBy(u.Select(0, 0), u.Select(0, 1).Transpose())))
	interleaved := acc.View3Of(acctest.Alloc[float64](t, a, 66*2*66), 66, 2, 66)
	assert.Equal(t, uint64(1<<interval.Disjoint), brokenBy(interleaved.Select(1, 0), interleaved.Select(1, 1)))
}

func TestLaunchWithViewsAllocatesNothing(t *testing.T) {
	a := acctest.Open(t, acctest.Targets()[0])
	if a.Info().Executor != "native" {
		t.Skip("the Go executors allocate")
	}
	s, u := acctest.Stream(t, a), acc.View3Of(acctest.Alloc[float64](t, a, 32), 2, 4, 4)
	flat := acctest.Alloc[int32](t, a, 0)
	after := func(launch func()) float64 {
		return testing.AllocsPerRun(100, func() {
			launch()
			require.NoError(t, s.Sync(t.Context()))
		})
	}
	withBuffers := after(func() { launchGatherCut(s, acc.Over(1), flat, flat, cut{step: index{1, 1, 1, 1}}, 0) })
	assert.LessOrEqual(t, after(func() { launchRelax(s, acc.Over(16), u.Select(0, 0), u.Select(0, 1).Interior(0)) }), withBuffers)
}
