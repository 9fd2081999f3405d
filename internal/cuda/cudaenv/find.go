package cudaenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
)

// A toolkit is the folders that a build needs.
type toolkit struct {
	include string
	lib     string // holds NVRTC
	stubs   string // holds a driver to link against; empty if the toolkit has none
}

const (
	oldestVersion = 12000 // as CUDA_VERSION counts

	howToInstall = "install CUDA 12 or 13, for example with\n" +
		"\tconda install -c conda-forge cuda-driver-dev cuda-cudart-dev cuda-nvrtc-dev\n" +
		"and set CUDA_HOME to its folder; or build for the CPU, without -tags cuda"
)

// systemRoots are where NVIDIA's installers and Linux distributions put CUDA.
var systemRoots = []string{"/usr/local/cuda", "/opt/cuda", "/usr"}

var errNoHeaders = errors.New("no cuda.h")

// find returns the toolkit at CUDA_HOME, or else the first in the active conda
// environment, beside nvcc, or in a usual place.
func find() (toolkit, error) {
	if home := os.Getenv("CUDA_HOME"); home != "" {
		t, err := inspect(home)
		if err != nil {
			return t, fmt.Errorf("CUDA_HOME is %s, which has %w; %s", home, err, howToInstall)
		}
		return t, nil
	}
	var roots []string
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		roots = append(roots, prefix)
	}
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		if nvcc, err = filepath.EvalSymlinks(nvcc); err == nil {
			roots = append(roots, filepath.Dir(filepath.Dir(nvcc)))
		}
	}
	var nearest error
	for _, root := range append(roots, systemRoots...) {
		t, err := inspect(root)
		if err == nil {
			return t, nil
		}
		if nearest == nil && !errors.Is(err, errNoHeaders) {
			nearest = fmt.Errorf("the CUDA toolkit in %s has %w; %s", root, err, howToInstall)
		}
	}
	if nearest != nil {
		return toolkit{}, nearest
	}
	return toolkit{}, fmt.Errorf("found no CUDA headers through CUDA_HOME, CONDA_PREFIX or nvcc, nor in %v; %s", systemRoots, howToInstall)
}

var versionLine = regexp.MustCompile(`#define\s+CUDA_VERSION\s+(\d+)`)

// inspect returns the toolkit under root, or what it lacks.
func inspect(root string) (t toolkit, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return t, err
	}
	libs := []string{"targets/*-linux/lib", "lib64", "lib/*-linux-gnu", "lib"}
	if t.include = holding(root, "cuda.h", "targets/*-linux/include", "include"); t.include == "" {
		return t, errNoHeaders
	}
	header, err := os.ReadFile(filepath.Join(t.include, "cuda.h"))
	if err != nil {
		return t, fmt.Errorf("an unreadable cuda.h: %w", err)
	}
	if match := versionLine.FindSubmatch(header); match != nil {
		if v, _ := strconv.Atoi(string(match[1])); v < oldestVersion {
			return t, fmt.Errorf("CUDA %d.%d, which is too old", v/1000, v%1000/10)
		}
	}
	if t.lib = holding(root, "libnvrtc.so", libs...); t.lib == "" || holding(t.include, "nvrtc.h", ".") == "" {
		return t, errors.New("no NVRTC (nvrtc.h and libnvrtc.so), which compiles kernels at run time")
	}
	t.stubs = holding(t.lib, "libcuda.so", "stubs")
	return t, nil
}

// holding returns the first folder under root that matches a pattern and holds file.
func holding(root, file string, patterns ...string) string {
	for _, pattern := range patterns {
		if matches, _ := fs.Glob(os.DirFS(root), path.Join(pattern, file)); len(matches) > 0 {
			return filepath.Join(root, path.Dir(matches[0]))
		}
	}
	return ""
}
