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

// runningSums updates two arrays in one loop, twice. Only the first time does each row keep to itself.
func runningSums(out []microtile, x []float32) {
	sums, squares := out[0], out[1]
	for k := range len(x) / 38 {
		for i := range sums {
			for j := range sums[i] {
				sums[i][j] += x[38*k+i+j]
				squares[i][j] += float32(sums[i][j] * sums[i][j])
			}
		}
	}
	for k := range len(x) / 32 {
		for i := range sums {
			for j := range sums[i] {
				sums[i][j] += x[32*k+j]
				squares[i][j] -= sums[5-i][j]
			}
		}
	}
	out[0] = sums
	out[1] = squares
}

//suri:kernel
func twoTiles(_ *device.Thread, out []microtile, x []float32) { runningSums(out, x) }

func TestADistributedLoopOverSeveralArraysHasGosValues(t *testing.T) {
	x, out, want := noise(38*9), make([]microtile, 2), make([]microtile, 2)
	runningSums(want, x)
	atEachLevel(t, suriKernel_twoTiles, suriArgs_twoTiles{out, x}, func(level executor.Level) {
		require.Equal(t, want, out, level)
		clear(out)
	})
	source, err := os.ReadFile("internal/surigenxtest/distribute_test_cpu.c")
	if !errors.Is(err, fs.ErrNotExist) { // the test may run away from its source
		require.NoError(t, err)
		require.Equal(t, 1, bytes.Count(source, []byte("if (suri_wide)")))
	}
}
