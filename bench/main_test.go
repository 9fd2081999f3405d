package main

import (
	"flag"
	"io"
	"regexp"
	"strings"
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
		t.Setenv("ISPC", "no-ispc-in-tests")
	}

	results, err := harness.Run(t.Context(), harness.Workloads(regexp.MustCompile("")), opts)
	require.NoError(t, err)
	for _, r := range results {
		assert.Regexp(t, `^(babel|hpc|launch|prim|bucketize|buckets|embedding|plain|fields|heldout|ispc)/`, r.Name)
		assert.True(t, r.MS > 0 || r.Missing != "", r.Name)
	}
}

// Scripts rely on these names. They may be added to, but never changed.
func TestFlagsAndJSONKeysAreStable(t *testing.T) {
	for name := range strings.FieldsSeq("json run list quick peers chart time prebuild prebuilt") {
		assert.NotNil(t, flag.Lookup(name), name)
	}
	var line strings.Builder
	require.NoError(t, harness.JSONLines(&line)(harness.Result{MS: 1, GBps: 1, Missing: "nvcc", Figures: map[string]float64{"rows": 1}, Set: "plain"}))
	for key := range strings.FieldsSeq("name backend device ms baseline baseline_ms speedup missing gbps figures set") {
		assert.Contains(t, line.String(), `"`+key+`":`)
	}
}
