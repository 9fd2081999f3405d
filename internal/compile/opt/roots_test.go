package opt_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/executor"
)

// byRoots sums the reciprocal roots of each 32 numbers. All but one of those are infinite here, and add nothing.
//
//suri:kernel fastmath
func byRoots(_ *device.Thread, out, x []float32) {
	for i := range out {
		var sum float32
		for _, v := range x[32*i:][:len(x)/len(out)] {
			root := device.Sqrt(v)
			sum += 1 / root
		}
		out[i] = sum
	}
}

func TestEstimatedRootsAreCloseAndKeepInfinityAndNaN(t *testing.T) {
	inf := float32(math.Inf(1))
	values := []float32{0, float32(math.Copysign(0, -1)), inf, -inf, -1, float32(math.NaN()), math.MaxFloat32, 0x1p-126}
	for _, v := range noise(4000) {
		values = append(values, v*v)
	}
	out, x := make([]float32, len(values)), slices.Repeat([]float32{inf}, 32*len(values))
	for i, v := range values {
		x[32*i+i%32] = v
	}
	atEachLevel(t, suriKernel_byRoots, suriArgs_byRoots{out, x}, func(level executor.Level) {
		estimated := false
		for i, v := range values {
			want := device.Rsqrt(v)
			if device.IsNaN(want) {
				require.True(t, device.IsNaN(out[i]), "%g at %v", v, level)
				continue
			}
			ulps := int64(math.Float32bits(out[i])) - int64(math.Float32bits(want))
			require.LessOrEqual(t, max(ulps, -ulps), int64(5), "%g at %v", v, level)
			require.True(t, ulps == 0 || want > 0 && want < inf, "%g at %v", v, level)
			estimated = estimated || ulps != 0
		}
		require.Equal(t, level > executor.Baseline, estimated, level)
	})
}
