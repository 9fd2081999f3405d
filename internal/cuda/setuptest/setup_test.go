//go:build cuda && linux

package setuptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// try runs a command with more variables in its environment.
func try(t *testing.T, env []string, command ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func succeeds(t *testing.T, env []string, command ...string) string {
	t.Helper()
	out, err := try(t, env, command...)
	require.NoError(t, err, out)
	return out
}

func fails(t *testing.T, want string, env []string, command ...string) {
	t.Helper()
	out, err := try(t, env, command...)
	assert.Error(t, err, out)
	assert.Regexp(t, want, out)
}

func TestWithoutACCompiler(t *testing.T) {
	goCommand, err := exec.LookPath("go")
	require.NoError(t, err)
	bare := []string{"PATH=" + t.TempDir(), "CC=", "CGO_ENABLED=", "SURI_CPU="}

	assert.Regexp(t, "^go: this build has no cgo; install gcc or clang", succeeds(t, bare, goCommand, "run", "./testdata/open"))
	fails(t, "native executor is not in this build.*install gcc or clang", append(bare, "SURI_CPU=native"), goCommand, "run", "./testdata/open")
	fails(t, "-tags cuda needs cgo: install gcc or clang", bare, goCommand, "run", "-tags", "cuda", "./testdata/open")
}

func TestWithoutTheToolkitsSettings(t *testing.T) {
	if _, err := os.Stat("/usr/local/cuda"); err == nil {
		t.Skip("the toolkit is where cgo finds it unaided")
	}
	build := []string{"go", "build", "-tags", "cuda", "../cudacheck"}
	fails(t, `headers of CUDA and NVRTC were not found.*surigen -env`, []string{"CGO_CPPFLAGS="}, build...)

	headers := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(headers, "cuda.h"), []byte("#define CUDA_VERSION 13000\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(headers, "nvrtc.h"), nil, 0o644))
	fails(t, `CUDA 13 needs a compatibility header.*surigen -env`, []string{"CGO_CPPFLAGS=-I" + headers}, build...)
}

// withStub returns a new folder in which the loader finds the toolkit's stub as the driver.
func withStub(t *testing.T) string {
	t.Helper()
	stubs := regexp.MustCompile(`-L(\S+/stubs)`).FindStringSubmatch(os.Getenv("CGO_LDFLAGS"))
	if stubs == nil {
		t.Skip("the toolkit has no stub of the driver")
	}
	dir := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(stubs[1], "libcuda.so"), filepath.Join(dir, "libcuda.so.1")))
	return dir
}

func TestWithoutAWorkingDriver(t *testing.T) {
	dir := withStub(t)
	program, driver := filepath.Join(dir, "open"), filepath.Join(dir, "driver.so")
	succeeds(t, nil, "go", "build", "-tags", "cuda", "-o", program, "./testdata/open")
	succeeds(t, nil, "cc", "-shared", "-fPIC", "-o", driver, "testdata/driver.c")

	if _, err := exec.LookPath("nvidia-smi"); err != nil {
		fails(t, "libcuda.so.1: cannot open shared object file", []string{"LD_LIBRARY_PATH="}, program)
	}
	fails(t, "(?s)stub of libcuda in place of a driver.*build it without that tag", []string{"LD_LIBRARY_PATH=" + dir}, program)
	for result, want := range map[string]string{
		"100": "(?s)no GPU is visible. Check nvidia-smi.*build it without that tag",
		"803": "does not match the driver in the kernel. Restart",
		"999": `error 999 from cuInit\). Check that nvidia-smi works`,
		"0":   `the driver supports CUDA 11\.8, but this program uses the toolkit of CUDA 1\d\.\d; update the driver`,
	} {
		fails(t, want, []string{"LD_LIBRARY_PATH=" + dir, "LD_PRELOAD=" + driver, "INIT_RESULT=" + result}, program)
	}
	fails(t, `compute capability 1\.1, but Suri's kernels need 7\.0 or later`,
		[]string{"LD_LIBRARY_PATH=" + dir, "LD_PRELOAD=" + driver, "INIT_RESULT=0", "NEW_DRIVER=1"}, program)
}

func TestTheEmbeddedLibraryOutlivesAMissingGPU(t *testing.T) {
	dir := withStub(t)
	tests, driver := filepath.Join(dir, "tests"), filepath.Join(dir, "driver.so")
	succeeds(t, nil, "go", "test", "-tags", "cuda", "-c", "-o", tests, "../../../examples/embed")
	succeeds(t, nil, "cc", "-shared", "-fPIC", "-o", driver, "testdata/driver.c")
	for result, want := range map[string]string{"100": "error 100 from cuInit", "0": "there is no device 1000"} {
		assert.Contains(t, succeeds(t, []string{"LD_LIBRARY_PATH=" + dir, "LD_PRELOAD=" + driver, "INIT_RESULT=" + result}, tests, "-test.v"), want)
	}
}

func TestSharingMemoryAndStreamsWithAStandInDriver(t *testing.T) {
	dir := withStub(t)
	tests, driver := filepath.Join(dir, "tests"), filepath.Join(dir, "driver.so")
	succeeds(t, nil, "go", "test", "-tags", "cuda", "-c", "-o", tests, "../../../acc/cuda")
	succeeds(t, nil, append([]string{"cc", "-shared", "-fPIC", "-o", driver, "testdata/working.c"}, strings.Fields(os.Getenv("CGO_CPPFLAGS"))...)...)
	out := succeeds(t, []string{"LD_LIBRARY_PATH=" + dir, "LD_PRELOAD=" + driver}, tests, "-test.run=^TestWrap", "-test.v", "-test.timeout=1m")
	assert.Contains(t, out, "PASS: TestWrapRefusesWhatIsOnAnotherGPU")
}
