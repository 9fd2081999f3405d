package opt_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/executor"
)

type microtile [6][32]float32

// products updates two microtiles. The rows of the first are independent, and those of the second are not.
func products(out []microtile, x []float32) {
	var chained microtile
	apart := out[2]
	for k := range len(x) / 38 {
		for i := range apart {
			for j := range apart[i] {
				apart[i][j] += float32(x[38*k+i] * x[38*k+6+j])
			}
		}
	}
	for k := range len(x) / 32 {
		for i := range chained {
			for j := range chained[i] {
				chained[i][j] += x[32*k+j] - chained[5-i][j]
			}
		}
	}
	out[0] = apart
	out[1] = chained
}

//suri:kernel
func microtiles(_ *device.Thread, out []microtile, x []float32) { products(out, x) }

func TestMicrotilesHaveGosValuesAtEveryLevel(t *testing.T) {
	x, out, want := noise(38*9), make([]microtile, 3), make([]microtile, 3)
	for i := range want[2] {
		copy(want[2][i][:], x[32*i:])
	}
	out[2] = want[2]
	products(want, x)
	atEachLevel(t, suriKernel_microtiles, suriArgs_microtiles{out, x}, func(level executor.Level) {
		require.Equal(t, want, out, level)
		clear(out[:2])
	})
}

func TestOnlyAMicrotileOfIndependentRowsIsCutIntoStrips(t *testing.T) {
	source, err := os.ReadFile("internal/surigenxtest/tiles_test_cpu.c")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the test runs away from its source")
	}
	require.NoError(t, err)
	require.Equal(t, 1, bytes.Count(source, []byte("if (suri_wide)")))
}
