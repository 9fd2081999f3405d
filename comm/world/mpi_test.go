//go:build mpi

package world_test

import (
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/comm/world"
)

func TestAKilledRankEndsTheJob(t *testing.T) {
	assert.ErrorContains(t, result(t, "is killed"), "signal 9")
}

func TestARankThatFailsUnheardAbortsTheJob(t *testing.T) {
	assert.ErrorContains(t, result(t, "fails unheard"), "rank 1 aborts the job, 1s after it failed: planted")
}

func TestAdoptRefusesAnMPIThatHasNotStarted(t *testing.T) {
	_, err := world.Adopt(0)
	assert.ErrorContains(t, err, "MPI_Init_thread")
}

func TestAHostProgramLendsItsCommunicator(t *testing.T) {
	host, tags := filepath.Join(t.TempDir(), "host"), ""
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			tags = setting.Value
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "build", "-tags", tags, "-o", host, "./testdata/host").CombinedOutput()
	require.NoError(t, err, "%s", out)

	assert.NoError(t, launch(t, "serialized", host))
	assert.ErrorContains(t, launch(t, "single", host), "MPI_THREAD_SERIALIZED or more")
}
