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

func TestOnlyIntegersThatALaunchBoundsAreNarrowed(t *testing.T) {
	p := pass{"cuda", "narrow"}
	narrowed := p.changes(t, "stencil")
	assert.Contains(t, narrowed, "for col ix :=")
	assert.NotContains(t, narrowed, " i64 :=")
	assert.Contains(t, narrowed, "suri_wrap_round(")
	assert.Contains(t, p.on(t, "loadedProduct").After, "= *(args.x.data + 1) * *(args.x.data + 2)")
}

// beside has an index whose parts need not fit in 32 bits, and may be negative.
//
//suri:kernel
func beside(t *device.Thread, out, x []int32, at []int) {
	for i := range t.Grid(len(out)) {
		out[i] = x[at[2*i]-at[2*i+1]+2]
	}
}

func TestAnIndexFromDataIsCheckedWithAllItsBits(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, out := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 2)
		x := acctest.Upload(t, s, []int32{10, 11, 12, 13})
		launchBeside(s, acc.Over(2), out, x, acctest.Upload(t, s, []int{5, 7, 1<<40 + 1, 1 << 40}))
		require.Equal(t, []int32{10, 13}, acctest.Download(t, s, out))
		launchBeside(s, acc.Over(2), out, x, acctest.Upload(t, s, []int{0, 0, 1 << 32, 0}))
		require.ErrorContains(t, s.Close(), "index 4294967298 is out of range")
	})
}
