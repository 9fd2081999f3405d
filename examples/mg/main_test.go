package main

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

var larger = flag.String("classes", "", "also verify these `classes`, such as WA, on the Native executor and the GPU")

func TestMain(m *testing.M) { acctest.Main(m) }

func TestClassesVerify(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		names := map[string]string{"simt": "", "go": "S", "native": "S" + *larger, "cuda": "SW" + *larger}[a.Info().Executor]
		if names == "" {
			t.Skip("class S is too large for the simulator")
		}
		for _, name := range names {
			var out strings.Builder
			require.NoError(t, run(t.Context(), &out, a, classes[string(name)]))
			assert.Contains(t, out.String(), "verified")
		}
	})
}

func TestExecutorsAgreeAndAWrongNormIsRefused(t *testing.T) {
	tiny, norms := class{side: 4, iterations: 1, smoother: smootherA, norm: 1}, []float64(nil)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		got, err := newSolver(s, tiny).solve(t.Context(), s)
		require.NoError(t, err)
		norms = append(norms, got)
		assert.InEpsilon(t, norms[0], got, 1e-12)
	})
	a := acctest.Open(t, acctest.Targets()[0])
	require.ErrorContains(t, run(t.Context(), new(strings.Builder), a, tiny), "the norm should be 1.0")
}
