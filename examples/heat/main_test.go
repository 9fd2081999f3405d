//go:build !mpi

package main

import (
	"cmp"
	"context"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
)

func TestMain(m *testing.M) { acctest.Main(m) }

var small = problem{n: 19, steps: 12}

func runStrips(ctx context.Context, out io.Writer, a acc.Accelerator, p problem, strips int, picture string) error {
	return comm.Run(ctx, strips, func(c *comm.Comm) error { return run(ctx, out, a, c, p, picture) })
}

// result runs the small problem, which checks itself, and returns the line with its checksum.
func result(t *testing.T, a acc.Accelerator, strips int, picture string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, runStrips(t.Context(), &out, a, small, strips, picture))
	_, line, _ := strings.Cut(out.String(), "\n")
	require.Contains(t, line, "checksum")
	return line
}

func TestSplittingChangesNoBit(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		picture := filepath.Join(t.TempDir(), "heat.png")
		whole := result(t, a, 1, picture)
		assert.Equal(t, whole, result(t, a, 3, picture))
		assert.Equal(t, whole, result(t, a, 9, picture), "strips with no interior")

		file, err := os.Open(picture)
		require.NoError(t, err)
		defer file.Close()
		img, err := png.Decode(file)
		require.NoError(t, err)
		assert.Equal(t, small.n, img.Bounds().Dx())
		assert.NotEqual(t, img.At(0, 0), img.At(small.n/2, small.n/2))
	})
}

func TestTheSmallestGridPassesItsCheckAndASmallerIsRefused(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		picture := filepath.Join(t.TempDir(), "heat.png")
		require.NoError(t, runStrips(t.Context(), io.Discard, a, problem{n: minCells, steps: 1}, 1, picture))
		require.ErrorContains(t, runStrips(t.Context(), io.Discard, a, problem{n: minCells - 1, steps: 1}, 1, picture), "want at least 5")
	})
}

func TestTheCheckNoticesAMissingStep(t *testing.T) {
	assert.Greater(t, small.largestError(small.exact(0, small.n, small.steps-1)), small.tolerance())
}

// TestTwoRanksMatchOne takes a build with -tags mpi from SURI_HEAT_MPI, and its launcher from SURI_MPIRUN.
func TestTwoRanksMatchOne(t *testing.T) {
	program := os.Getenv("SURI_HEAT_MPI")
	if program == "" {
		t.Skip("set SURI_HEAT_MPI to the absolute path of this example, built with -tags mpi")
	}
	a, err := auto.Open()
	require.NoError(t, err)
	defer a.Close()
	picture := filepath.Join(t.TempDir(), "heat.png")
	want := result(t, a, 1, picture)

	for _, ranks := range []string{"1", "2"} {
		command := append(strings.Fields(cmp.Or(os.Getenv("SURI_MPIRUN"), "mpirun")), "-n", ranks, program,
			"-n", strconv.Itoa(small.n), "-steps", strconv.Itoa(small.steps), "-o", picture)
		out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "in "+ranks+" strips")
		assert.Contains(t, string(out), want)
	}
}
