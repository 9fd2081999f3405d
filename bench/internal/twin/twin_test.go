package twin

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/bench/internal/harness"
)

func init() {
	// Every kernel is a copy. Only the twins named right multiply by 1.
	for kernel, by := range map[string]int{"1-right": 1, "2-wrong": 2, "3-crashes": 1, "4-right": 1} {
		Set("test").AddWithISPC(kernel, func(c *Case) func() {
			Num(c, "by", by)
			x, y := In(c, "x", []int32{0, int32(kernel[0] - '0'), 0}), Out[int32](c, "y", 3)
			return func() { acc.Copy(c.Stream, y, x) }
		})
	}
}

func sources(t *testing.T, tools ...string) fstest.MapFS {
	t.Helper()
	if devices, err := auto.Devices(); err != nil || devices[0].Executor != "native" {
		t.Skip("the twins here run beside the native executor")
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(tool, "is not installed")
		}
	}
	const kernel = "#include \"dialect.h\"\nGRID(scale, 3, (int *R y, const int *R x, U int by), (y, x, by)) { y[i] = by * x[i]; }\n"
	files := fstest.MapFS{
		"test/ispc.ispc": {Data: []byte(kernel)},
		"test/openmp.c":  {Data: []byte(kernel + `#include "calls.h"`)},
		"test/calls.h": {Data: []byte(`#include "twin.h"
static void run(void) { run_scale(OUT(y), IN(x), KERNEL(3-crashes) ? NUM(absent) : NUM(by)); }`)},
	}
	for _, name := range []string{"peer.h", "twin.h", "dialect.h"} {
		data, err := os.ReadFile("../../peers/" + name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func TestAFailedTwinFailsOnlyItsWorkload(t *testing.T) {
	opts := harness.Options{Peers: sources(t, "gcc"), Quick: true, Report: harness.Table(io.Discard)}
	results, err := harness.Run(t.Context(), harness.Workloads(regexp.MustCompile("^test/")), opts)
	require.ErrorContains(t, err, "test/2-wrong: suri gave a wrong result: y: 1 of 3 elements differ from the twin's: element 1 is 2, want 4")
	require.ErrorContains(t, err, "no such parameter: absent")
	require.Len(t, results, 2)
	assert.Equal(t, "test/4-right", results[1].Name)
	assert.NotNil(t, results[1].Speedup)
}

func TestPrebuiltTwinNeedsNoCompilerAndIsNeverStale(t *testing.T) {
	files, folder := sources(t, "gcc", "ispc"), t.TempDir()
	workloads := harness.Workloads(regexp.MustCompile("^ispc/test/1-right"))
	require.NoError(t, harness.Prebuild(t.Context(), workloads, files, folder, io.Discard))
	t.Setenv("ISPC", "no-ispc")
	run := func() harness.Result {
		results, err := harness.Run(t.Context(), workloads, harness.Options{Peers: files, Prebuilt: folder, Quick: true, Report: harness.Table(io.Discard)})
		require.NoError(t, err)
		return results[0]
	}

	r := run()
	if r.Baseline == "" {
		t.Skip(r.Missing)
	}
	assert.NotNil(t, r.Speedup)

	files["twin.h"].Data = append(files["twin.h"].Data, '\n')
	r = run()
	assert.Equal(t, "missing: no-ispc is not installed", r.Missing)
	assert.Nil(t, r.Speedup)
}

func TestAgreement(t *testing.T) {
	r := result[float32]{got: []float32{1, 100, 3, 4}, want: []float32{1, 101, 3, 5}}
	require.ErrorContains(t, r.agrees(0, 0.25), "2 of 4 elements differ")
	require.ErrorContains(t, r.agrees(0.01, 0), "element 3 is 4, want 5")
	require.NoError(t, r.agrees(0.01, 0.25))

	idle := result[int32]{got: []int32{0}, want: []int32{0}}
	assert.EqualError(t, idle.agrees(0, 0), "every element is zero")
}
