//go:build cuda

package nvrtc_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/cuda/nvrtc"
	"github.com/suri/suri/internal/runtime/kernel"
)

var (
	arch     = flag.String("arch", "sm_90", "the GPU `architecture` to compile for")
	threads  = flag.Int("threads", 256, "the block `size` to compile for")
	fastMath = flag.Bool("fastmath", false, "compile as for a fastmath kernel")
	dump     = flag.String("dump", "", "write each kernel's cubin and resource report to this `folder`")
)

// generatedKernels returns the CUDA source of every kernel in the module.
func generatedKernels(t *testing.T) []nvrtc.Unit {
	var units []nvrtc.Unit
	require.NoError(t, filepath.WalkDir("../../..", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() != "cuda.cu" || !strings.HasPrefix(filepath.Base(filepath.Dir(path)), "surigen") {
			return err
		}
		file, err := os.ReadFile(path)
		for _, k := range kernel.SplitCUDA(string(file)) {
			units = append(units, nvrtc.Unit{Name: k.Name, Source: k.Source, Arch: *arch, Threads: *threads, FastMath: *fastMath})
		}
		return err
	}))
	return units
}

func TestEveryKernelCompiles(t *testing.T) {
	units := generatedKernels(t)
	require.NotEmpty(t, units)
	for _, unit := range units {
		t.Run(unit.Name, func(t *testing.T) {
			t.Parallel()
			if *dump == "" {
				cubin, err := unit.Cubin()
				require.NoError(t, err)
				require.Contains(t, string(cubin), kernel.EntryPoint)
				return
			}
			cubin, report, err := unit.Compile("--ptxas-options=-v")
			require.NoError(t, err)
			t.Log(report)
			base := filepath.Join(*dump, strings.ReplaceAll(unit.Name, "/", "_"))
			require.NoError(t, os.MkdirAll(*dump, 0o755))
			require.NoError(t, os.WriteFile(base+".cubin", cubin, 0o644))
			require.NoError(t, os.WriteFile(base+".txt", []byte(report), 0o644))
		})
	}
}

const tiny = `extern "C" __global__ void suri_kernel(float *x) { x[SURI_THREADS] = x[0] * x[1] + x[2]; }`

func TestCacheKeyCoversEveryInput(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SURI_CACHE", dir)
	entries := func() (infos []fs.FileInfo) {
		paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		require.NoError(t, err)
		for _, path := range paths {
			info, err := os.Stat(path)
			require.NoError(t, err)
			infos = append(infos, info)
		}
		return infos
	}
	units := []nvrtc.Unit{
		{Source: tiny, Arch: "sm_90", Threads: 32},
		{Source: tiny, Arch: "sm_80", Threads: 32},
		{Source: tiny, Arch: "sm_90", Threads: 64},
		{Source: tiny, Arch: "sm_90", Threads: 32, FastMath: true},
		{Source: strings.Replace(tiny, "+", "-", 1), Arch: "sm_90", Threads: 32},
	}
	cubins := make(map[string]bool)
	for _, unit := range units {
		cubin, err := unit.Cubin()
		require.NoError(t, err)
		cubins[string(cubin)] = true
	}
	require.Len(t, cubins, len(units))

	first := entries()
	require.Len(t, first, len(units))
	for _, unit := range units {
		cubin, err := unit.Cubin()
		require.NoError(t, err)
		require.True(t, cubins[string(cubin)])
	}
	for i, again := range entries() {
		require.True(t, os.SameFile(first[i], again), "a second run compiled again")
	}
}

func TestCacheKeyCoversThePatchVersion(t *testing.T) {
	major, minor, err := nvrtc.Version()
	require.NoError(t, err)
	build, err := nvrtc.Build()
	require.NoError(t, err)
	require.Regexp(t, fmt.Sprintf(`^V%d\.%d\.\d+$`, major, minor), build)

	dir, installed := t.TempDir(), nvrtc.Build
	t.Setenv("SURI_CACHE", dir)
	defer func() { nvrtc.Build = installed }()
	for _, patched := range []string{build, build + "1"} {
		nvrtc.Build = func() (string, error) { return patched, nil }
		_, err := nvrtc.Unit{Source: tiny, Arch: "sm_90", Threads: 32}.Cubin()
		require.NoError(t, err)
	}
	entries, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	require.Len(t, entries, 2)
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	_, _, err := nvrtc.Unit{Name: "k", Source: tiny, Arch: "sm_999", Threads: 32}.Compile()
	require.ErrorContains(t, err, "install a CUDA toolkit that supports this GPU")
	_, _, err = nvrtc.Unit{Name: "k", Source: "void f() { missing(); }", Arch: "sm_90", Threads: 32}.Compile()
	require.ErrorContains(t, err, `k.cu(1): error: identifier "missing" is undefined`)
}
