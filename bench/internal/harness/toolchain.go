package harness

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A toolchain turns the peers' sources into commands, compiling each once.
type toolchain struct {
	dir   string            // holds the sources and the programs built from them
	built map[string]string // program, by source and flags
}

// newToolchain returns nil if there are no sources. Every peer is then missing.
func newToolchain(dir string, sources fs.FS) (*toolchain, error) {
	if sources == nil {
		return nil, nil
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	return &toolchain{dir: dir, built: map[string]string{}}, nil
}

// command returns the command line that runs source.
func (t *toolchain) command(ctx context.Context, source string, flags []string) ([]string, error) {
	if t == nil {
		return nil, fmt.Errorf("%w: peers are turned off", ErrMissing)
	}
	switch path.Ext(source) {
	case ".c":
		return t.compile(ctx, cmp.Or(os.Getenv("CC"), "gcc"), source,
			slices.Concat([]string{"-O3", "-march=native", "-fopenmp", "-lm"}, flags))
	case ".cu":
		return t.compile(ctx, nvcc(), source, slices.Concat([]string{"-O3", "-arch=native", "-std=c++17"}, flags))
	case ".py":
		python, err := find(cmp.Or(os.Getenv("PYTHON"), "python3"))
		return []string{python, filepath.Join(t.dir, source)}, err
	}
	return nil, fmt.Errorf("peer %s is not a .c, .cu or .py file", source)
}

func (t *toolchain) compile(ctx context.Context, compiler, source string, flags []string) ([]string, error) {
	key := source + " " + strings.Join(flags, " ")
	if program, ok := t.built[key]; ok {
		return []string{program}, nil
	}
	compiler, err := find(compiler)
	if err != nil {
		return nil, err
	}
	program := filepath.Join(t.dir, fmt.Sprintf("peer%d", len(t.built)))
	args := slices.Concat([]string{"-I", t.dir, "-o", program, filepath.Join(t.dir, source)}, flags)
	if out, err := exec.CommandContext(ctx, compiler, args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling %s: %w\n%s", source, err, out)
	}
	t.built[key] = program
	return []string{program}, nil
}

// pythonPath lets a script in any folder import peer.py.
func (t *toolchain) pythonPath() string {
	return strings.Join(append([]string{t.dir}, filepath.SplitList(os.Getenv("PYTHONPATH"))...), string(os.PathListSeparator))
}

// nvcc prefers the toolkit's compiler, which is often not on the PATH.
func nvcc() string {
	inToolkit := filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda"), "bin", "nvcc")
	if _, err := os.Stat(inToolkit); err == nil {
		return inToolkit
	}
	return "nvcc"
}

func find(program string) (string, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%w: %s is not installed", ErrMissing, program)
	}
	return found, nil
}
