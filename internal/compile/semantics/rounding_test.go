package semantics

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

// GCC 12 has made a plain copy of this.
//
//suri:kernel
func roundAndWiden(t *device.Thread, z []complex128) {
	for i := range t.Grid(1) {
		z[i] = complex128(complex64(z[i]))
	}
}

func TestRoundingToFloat32IsKept(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		z := acctest.Upload(t, s, []complex128{0.1 + 0.3i})
		launchRoundAndWiden(s, acc.Over(1), z)
		assert.Equal(t, []complex128{complex(float64(float32(0.1)), float64(float32(0.3)))}, acctest.Download(t, s, z))
	})
}
