package opt_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/abi"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/compile/opt/internal/surigenxtest"
	"github.com/suri/suri/internal/runtime/executor"
)

//suri:kernel
func followLinks(_ *device.Thread, end, next []int32) {
	for range next {
		end[0] = next[end[0]]
	}
}

//suri:kernel
func doubleAll(_ *device.Thread, x []int32) {
	for i := range x {
		x[i] *= 2
	}
}

func TestOnlyScalarKernelsShareTheirCodeBetweenLevels(t *testing.T) {
	end, next := []int32{0}, []int32{2, 0, 3, 4, 2}
	atEachLevel(t, suriKernel_followLinks, suriArgs_followLinks{end, next}, func(level executor.Level) {
		require.Equal(t, int32(3), end[0], level)
		end[0] = 0
	})
	if runtime.GOARCH != "amd64" {
		return
	}
	shares := func(k *abi.Kernel) bool {
		return surigenxtest.Native(k.Index, int(executor.AVX2)) == surigenxtest.Native(k.Index, int(executor.AVX512))
	}
	require.True(t, shares(suriKernel_followLinks))
	require.False(t, shares(suriKernel_doubleAll))
	require.False(t, shares(suriKernel_sums), "it works on floats")
}
