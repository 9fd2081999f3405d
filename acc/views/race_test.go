//go:build race

package views_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/internal/racetest"
	"github.com/suri/suri/acc/views"
)

func TestRaceDetectorSeesCellsAndNotWhatLiesBetween(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Name: "simt", Open: func() (acc.Accelerator, error) { return cpu.Open(cpu.WithExecutor(cpu.SIMT)) }})
	u := acc.View2Of(acctest.Alloc[float64](t, a, 6*8), 6, 8)
	beside := func(halo acc.View2[float64]) func() {
		return func() {
			first, second := acctest.Stream(t, a), acctest.Stream(t, a)
			launchRelax(first, acc.Over(16), u.Slice(1, 0, 4), u.Slice(1, 4, 8))
			views.Fill(second, halo, 1)
			require.NoError(t, first.Close())
			require.NoError(t, second.Close())
		}
	}
	reports := racetest.Reports(t, map[string]func(){"apart": beside(u.Slice(1, 0, 1)), "shared": beside(u.Slice(1, 4, 5))})
	assert.Zero(t, reports["apart"])
	assert.GreaterOrEqual(t, reports["shared"], 95)
}
