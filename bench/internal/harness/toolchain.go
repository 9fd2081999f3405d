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
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Build is a peer's source, relative to bench/peers, and further flags for its compiler.
type Build struct {
	Source string
	Flags  []string
}

// A toolchain turns the peers' sources into commands, compiling each once.
type toolchain struct {
	dir      string                            // holds the sources and the programs built from them
	programs map[string]func() (string, error) // by build
	lasting  map[string]*process               // by program, for those that hold many kernels
}

// newToolchain returns nil if there are no sources. Every peer is then missing.
func newToolchain(dir string, sources fs.FS) (*toolchain, error) {
	if sources == nil {
		return nil, nil
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	return &toolchain{dir: dir, programs: map[string]func() (string, error){}, lasting: map[string]*process{}}, nil
}

// close ends the processes that outlast a workload.
func (t *toolchain) close() {
	if t == nil {
		return
	}
	var ended sync.WaitGroup
	for _, proc := range t.lasting {
		ended.Go(func() { _ = proc.end() }) // a failure that matters has already shown in ask
	}
	ended.Wait()
}

// prepare compiles, on every core, the workloads' builds that have the extension.
// A failure is reported by the workload that needs the program.
func (t *toolchain) prepare(ctx context.Context, workloads []Workload, extension string) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, w := range workloads {
		for _, b := range w.Builds {
			if t == nil || path.Ext(b.Source) != extension {
				continue
			}
			if program, isNew := t.program(ctx, b); isNew {
				group.Go(func() error { _, err := program(); return err })
			}
		}
	}
	_ = group.Wait()
}

// command returns the command line that runs a peer.
func (t *toolchain) command(ctx context.Context, b Build) ([]string, error) {
	if t == nil {
		return nil, fmt.Errorf("%w: peers are turned off", ErrMissing)
	}
	if path.Ext(b.Source) == ".py" {
		python, err := find(cmp.Or(os.Getenv("PYTHON"), "python3"))
		return []string{python, filepath.Join(t.dir, b.Source)}, err
	}
	program, _ := t.program(ctx, b)
	file, err := program()
	return []string{file}, err
}

// program returns a function that compiles b when first called, and returns the program's path.
func (t *toolchain) program(ctx context.Context, b Build) (compile func() (string, error), isNew bool) {
	key := b.Source + " " + strings.Join(b.Flags, " ")
	if compile, ok := t.programs[key]; ok {
		return compile, false
	}
	file := filepath.Join(t.dir, fmt.Sprintf("peer%d", len(t.programs)))
	t.programs[key] = sync.OnceValues(func() (string, error) { return file, t.compile(ctx, b, file) })
	return t.programs[key], true
}

func (t *toolchain) compile(ctx context.Context, b Build, program string) error {
	compiler, flags := cmp.Or(os.Getenv("CC"), "gcc"), []string{"-O3", "-march=native", "-fopenmp", "-lm"}
	if path.Ext(b.Source) == ".cu" {
		compiler, flags = nvcc(), []string{"-O3", "-arch=native", "-std=c++17"}
	}
	compiler, err := find(compiler)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"-I", t.dir, "-o", program, filepath.Join(t.dir, b.Source)}, flags, b.Flags)
	if out, err := exec.CommandContext(ctx, compiler, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", b.Source, err, out)
	}
	return nil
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
