//go:build !cuda

package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/cuda"
)

func TestWithoutTheTagOpenSaysHowToBuild(t *testing.T) {
	_, err := cuda.Open(0)
	require.ErrorContains(t, err, "build with -tags cuda")
	_, err = cuda.Devices()
	require.ErrorContains(t, err, "build with -tags cuda")
}
