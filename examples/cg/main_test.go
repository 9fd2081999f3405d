package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func TestSolves(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		sides := []int{1, 4, 70} // solved exactly at once; within one block; over several
		if a.Info().Executor == "simt" {
			sides = []int{4}
		}
		for _, side := range sides {
			var out strings.Builder
			require.NoError(t, run(t.Context(), &out, a, side))
			assert.Contains(t, out.String(), "relative error")
		}
	})
}

func TestRerunsGiveTheSameBits(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		side, tolerance := 100, 1e-3
		if a.Info().Executor == "simt" {
			side, tolerance = 46, 0.5
		}
		require.Greater(t, side*side, 2048, "several blocks")
		m, b := poisson(side), randomVector(side*side)
		first, _, err := solve(t.Context(), a, m, b, tolerance)
		require.NoError(t, err)
		second, _, err := solve(t.Context(), a, m, b, tolerance)
		require.NoError(t, err)
		assert.NotZero(t, dot(first, first))
		assert.Equal(t, first, second)
	})
}
