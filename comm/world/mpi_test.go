//go:build mpi

package world_test

import (
	"os"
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

func TestTheLauncherOfAnotherMPIIsAnError(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	alone := exec.CommandContext(t.Context(), self)
	alone.Env = append(os.Environ(), jobVariable+"=comes", "OMPI_COMM_WORLD_SIZE=2", "OMPI_MCA_ess_singleton_isolated=1")
	out, err := alone.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "2 processes were started (OMPI_COMM_WORLD_SIZE), but MPI sees only this one")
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
