package opt_test

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/abi"
	"github.com/suri/suri/acc/device"
)

// No CPU executor deals out indices as batched CUDA does, so these tests run the CUDA itself on the host.

//go:embed testdata/one_by_one.cc
var oneByOne []byte

// onHost returns a function that runs a kernel of out, x and a box as testdata/one_by_one.cc describes.
func onHost(t *testing.T, k *abi.Kernel) func(blocks int, b box, length int) string {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "unit.cu"), []byte(registered(k).CUDASource()), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.cc"), oneByOne, 0o600))
	program := filepath.Join(dir, "main")
	log, err := exec.CommandContext(t.Context(), "g++", "-std=c++17", "-w", "-o", program, program+".cc").CombinedOutput()
	require.NoError(t, err, "%s", log)
	return func(blocks int, b box, length int) string {
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Stdin = strings.NewReader(fmt.Sprintln(blocks, b[0], b[1], b[2], length))
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(out))
	}
}

func TestBatchedCUDAVisitsEveryCellOnceAndStillFaults(t *testing.T) {
	for _, k := range []*abi.Kernel{suriKernel_slope1, suriKernel_slope2, suriKernel_slope3} {
		run := onHost(t, k)
		for _, b := range boxes {
			x, slopes := squares(b)
			for _, blocks := range []int{1, 3, 100} {
				require.Equal(t, strings.Trim(fmt.Sprint(slopes), "[]"), run(blocks, b, len(x)), "%s over %v in %d blocks", k.Name, b, blocks)
				require.Equal(t, "fault", run(blocks, b, len(x)-1), "%s over %v in %d blocks", k.Name, b, blocks)
			}
		}
	}
}

// skewed has a check that block 0 is sure to pass and block 1 is not.
//
//suri:kernel
func skewed(t *device.Thread, out, x []int32, b box) {
	skew := t.Block()
	for row, col := range t.Grid2(b[1], b[2]) {
		out[row*b[2]+col] += min(x[row-skew], 0) + 1
	}
}

func TestThreadsThatDifferOnAGuardStillShareOutTheCells(t *testing.T) {
	require.NotZero(t, registered(suriKernel_skewed).Unroll)
	require.Equal(t, strings.TrimSpace(strings.Repeat("1 ", 8*32)), onHost(t, suriKernel_skewed)(2, box{1, 8, 32}, 8))
}

//suri:kernel
func noColumns(t *device.Thread, out, x []int32, b box) {
	for row, col := range t.Grid2(b[1], 0) {
		out[row+col] = x[row]
	}
}

func TestGridOfAConstantZeroColumnsDoesNothing(t *testing.T) {
	require.Equal(t, "0 0 0", onHost(t, suriKernel_noColumns)(1, box{1, 3, 1}, 3))
}
