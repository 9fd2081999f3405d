package harness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Prebuild compiles the workloads' peers in CUDA C++ and ISPC into folder, for
// [Options.Prebuilt] on another machine. It logs each program, or the compiler
// that it lacks. Peers in C are left out: they suit the processor that compiles them.
func Prebuild(ctx context.Context, workloads []Workload, sources fs.FS, folder string, log io.Writer) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "suri-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t, err := newToolchain(dir, sources)
	if err != nil {
		return err
	}

	builds := map[string]Build{}
	for _, w := range workloads {
		for _, b := range w.Builds {
			if path.Ext(b.Source) != ".c" {
				builds[t.name(b)] = b
			}
		}
	}
	names := slices.Sorted(maps.Keys(builds))
	outcomes := make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, name := range names {
		group.Go(func() error {
			outcomes[i] = t.compile(ctx, builds[name], filepath.Join(folder, name))
			return nil
		})
	}
	_ = group.Wait()
	for i, name := range names {
		switch {
		case outcomes[i] == nil:
			fmt.Fprintln(log, filepath.Join(folder, name))
		case errors.Is(outcomes[i], ErrMissing):
			fmt.Fprintf(log, "%s: %v\n", builds[name].Source, outcomes[i])
			outcomes[i] = nil
		}
	}
	return errors.Join(outcomes...)
}

// adopt lets t use the programs in folder.
func (t *toolchain) adopt(folder string) error {
	if t == nil || folder == "" {
		return nil
	}
	folder, err := filepath.Abs(folder) // a peer starts in a folder of its own
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("prebuilt baselines: %w", err)
	}
	t.prebuilt = map[string]string{}
	for _, entry := range entries {
		t.prebuilt[entry.Name()] = filepath.Join(folder, entry.Name())
	}
	return nil
}

// name returns the name of b's program. It depends on the flags and on all the
// sources, so a program that was prebuilt from other ones is never used.
func (t *toolchain) name(b Build) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %q", t.digest, b))
	return fmt.Sprintf("%s-%x", strings.ReplaceAll(strings.TrimSuffix(b.Source, path.Ext(b.Source)), "/", "-"), sum[:6])
}

func digestOf(sources fs.FS) ([]byte, error) {
	hash := sha256.New()
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, name)
		fmt.Fprintf(hash, "%q %q", name, text)
		return err
	})
	return hash.Sum(nil), err
}
