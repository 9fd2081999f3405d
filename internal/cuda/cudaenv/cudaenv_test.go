//go:build unix

package cudaenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// bare hides every toolkit on this machine.
func bare(t *testing.T) {
	t.Helper()
	for _, name := range []string{"CUDA_HOME", "CONDA_PREFIX", "PATH", "CGO_CPPFLAGS", "CGO_LDFLAGS"} {
		t.Setenv(name, "")
	}
	t.Setenv("SURI_CACHE", t.TempDir())
	saved := systemRoots
	systemRoots = nil
	t.Cleanup(func() { systemRoots = saved })
}

// install makes a toolkit of the given files.
func install(t *testing.T, version int, files ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "Ann's cuda")
	for _, file := range files {
		path := filepath.Join(root, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "#define CUDA_VERSION %d\n", version), 0o755))
	}
	return root
}

var (
	nvidia = []string{"bin/nvcc", "include/cuda.h", "include/nvrtc.h", "lib64/libnvrtc.so", "lib64/stubs/libcuda.so"}
	debian = []string{"include/cuda.h", "include/nvrtc.h", "lib/x86_64-linux-gnu/libnvrtc.so"}
	conda  = []string{"lib/libnvrtc.so", "targets/x86_64-linux/include/cuda.h", "targets/x86_64-linux/include/nvrtc.h", "targets/x86_64-linux/lib/libnvrtc.so"}
)

func TestSearchOrder(t *testing.T) {
	bare(t)
	finds := func(root, lib string) {
		found, err := find()
		require.NoError(t, err)
		require.Equal(t, filepath.Join(root, lib), found.lib)
	}
	systemRoots = []string{install(t, 12000, debian...)}
	t.Setenv("CONDA_PREFIX", t.TempDir()) // an environment without CUDA
	finds(systemRoots[0], "lib/x86_64-linux-gnu")

	root := install(t, 12090, nvidia...)
	t.Setenv("PATH", filepath.Join(root, "bin"))
	finds(root, "lib64")

	root = install(t, 13000, conda...)
	t.Setenv("CONDA_PREFIX", root)
	finds(root, "targets/x86_64-linux/lib")

	root = install(t, 13000, nvidia...)
	t.Setenv("CUDA_HOME", root)
	finds(root, "lib64")
}

func TestErrorsSayWhatIsMissing(t *testing.T) {
	bare(t)
	_, err := Exports()
	require.ErrorContains(t, err, "found no CUDA headers")
	for text, root := range map[string]string{
		"no cuda.h":                   t.TempDir(),
		"no NVRTC":                    install(t, 13000, "include/cuda.h"),
		"CUDA 11.8, which is too old": install(t, 11080, nvidia...),
	} {
		t.Setenv("CUDA_HOME", root)
		_, err := Exports()
		require.ErrorContains(t, err, text)
		require.ErrorContains(t, err, "conda install")
	}
}

func TestExportsSurviveTheShellAndRepetition(t *testing.T) {
	bare(t)
	root := install(t, 13000, nvidia...)
	t.Setenv("CUDA_HOME", root)
	t.Setenv("CGO_LDFLAGS", "-lm")
	for range 2 {
		lines, err := Exports()
		require.NoError(t, err)
		out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", lines+`printf %s "$CGO_LDFLAGS"`).Output()
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf(`"-L%[1]s" "-Wl,-rpath,%[1]s" "-L%[1]s/stubs" -lm`, root+"/lib64"), string(out))
		t.Setenv("CGO_LDFLAGS", string(out))
	}
}

func TestHeaderIsInstalledEvenWithoutACache(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for _, cache := range []string{t.TempDir(), "off", os.DevNull} {
		t.Setenv("SURI_CACHE", cache)
		dir, err := installHeader()
		require.NoError(t, err)
		header, err := os.ReadFile(filepath.Join(dir, "cuda.h"))
		require.NoError(t, err)
		require.Equal(t, compatHeader, header)
	}
}
