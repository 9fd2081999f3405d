//go:build mpi

package mpi_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/comm/internal/mpi"
	"github.com/suri/suri/comm/internal/protocol"
)

func TestAnErrorOfMPIIsReturnedInItsOwnWords(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	finalize, err := mpi.Init()
	require.NoError(t, err)
	link, err := mpi.Join(mpi.World())
	require.NoError(t, err)

	done, err := link.Send(link.Info().Size, 1, protocol.AddressOf(make([]byte, 8)), 8).Done()
	assert.True(t, done)
	assert.Regexp(t, "(?i)MPI: .*invalid rank", err)
	assert.ErrorContains(t, finalize(), "not finalised")
}
