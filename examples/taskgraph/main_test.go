package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func TestBothDriversGetTheRightAnswer(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, graph{domains: 3, steps: 20, cells: 64}))
	require.Regexp(t, `^60 tasks on .*\npolling master: .* cores\)\nhost functions: .* cores\)\n$`, out.String())
}

func TestBadSizes(t *testing.T) {
	require.ErrorContains(t, run(t.Context(), io.Discard, graph{domains: 1, steps: 1, cells: 1}), "2 or more domains")
}
