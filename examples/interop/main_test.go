package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// Out of order, the library would square zeros or the last kernel would read them, an error of 1.
func TestLibraryRunsBetweenTheKernels(t *testing.T) {
	largest, err := run(t.Context(), acctest.Open(t, acctest.Target{Open: auto.Open}), 40)
	require.NoError(t, err)
	assert.Positive(t, largest, "rounding leaves some error, if it was measured at all")
	assert.Less(t, largest, 1e-12)
}
