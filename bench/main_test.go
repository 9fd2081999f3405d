package main

import (
	"io"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/bench/internal/harness"
)

// TestWorkloadsGiveRightResults runs each workload on a small input. Of the peers
// it runs those in C, which cost little, and only beside the Native executor.
func TestWorkloadsGiveRightResults(t *testing.T) {
	devices, err := auto.Devices()
	require.NoError(t, err)
	opts := harness.Options{Quick: true, Report: harness.Table(io.Discard)}
	if devices[0].Executor == "native" {
		opts.Peers = peerSources()
		t.Setenv("PYTHON", "no-python-in-tests")
	}

	results, err := harness.Run(t.Context(), harness.Workloads(regexp.MustCompile("")), opts)
	require.NoError(t, err)
	for _, r := range results {
		assert.Regexp(t, `^(babel|hpc|launch|prim|bucketize|buckets|embedding)/`, r.Name)
		assert.True(t, r.MS > 0 || r.Missing != "", r.Name)
	}
}
