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
	programs map[string]func() (string, error) // by name
	prebuilt map[string]string                 // paths, by name
	digest   []byte                            // of the sources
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
	digest, err := digestOf(sources)
	return &toolchain{dir: dir, digest: digest, programs: map[string]func() (string, error){}, lasting: map[string]*process{}}, err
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

// program returns a function that compiles b when first called, unless it is prebuilt, and returns the program's path.
func (t *toolchain) program(ctx context.Context, b Build) (compile func() (string, error), isNew bool) {
	name := t.name(b)
	if compile, ok := t.programs[name]; ok {
		return compile, false
	}
	t.programs[name] = sync.OnceValues(func() (string, error) {
		if file, ok := t.prebuilt[name]; ok {
			return file, nil
		}
		file := filepath.Join(t.dir, name)
		return file, t.compile(ctx, b, file)
	})
	return t.programs[name], true
}

func (t *toolchain) compile(ctx context.Context, b Build, program string) error {
	source, cc := filepath.Join(t.dir, b.Source), cmp.Or(os.Getenv("CC"), "gcc")
	call := func(compiler string, flags []string, args ...string) error {
		compiler, err := find(compiler)
		if err != nil {
			return err
		}
		args = slices.Concat([]string{"-O3", "-I", t.dir}, args, flags)
		if out, err := exec.CommandContext(ctx, compiler, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("compiling %s: %w\n%s", b.Source, err, out)
		}
		return nil
	}
	switch path.Ext(b.Source) {
	case ".cu":
		return call(nvcc(), b.Flags, "-o", program, source, "-arch="+cmp.Or(os.Getenv("CUDA_ARCH"), "native"), "-std=c++17")
	case ".ispc": // its main program is calls.h, in the same folder
		object, header := filepath.Join(t.dir, t.name(b)+".o"), filepath.Join(t.dir, t.name(b)+".h")
		if err := call(cmp.Or(os.Getenv("ISPC"), "ispc"), b.Flags, "-o", object, "-h", header, source, "--pic", "--wno-perf"); err != nil {
			return err
		}
		return call(cc, nil, "-o", program, object, "-DTWIN_ISPC", "-include", header, "-xc", filepath.Join(filepath.Dir(source), "calls.h"), "-lm")
	default:
		return call(cc, b.Flags, "-o", program, source, "-march=native", "-fopenmp", "-lm")
	}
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
