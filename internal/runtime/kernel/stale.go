package kernel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/suri/suri/internal/runtime/fingerprint"
)

// ErrStale marks a kernel whose source has changed since its code was generated.
var ErrStale = errors.New("generated code is stale")

func (k *Kernel) stale(what string) error {
	return fmt.Errorf("kernel %s: %w: %s has changed; run go generate %s", k.Name, ErrStale, what, k.pkg.Path)
}

func (d Decl) String() string { return d.Name + " in " + d.File }

// checkFresh compares k with what the program was built from.
func (k *Kernel) checkFresh() error {
	for _, i := range k.Decls {
		if k.pkg.line(i) == 0 {
			return k.stale(k.pkg.Decls[i].String())
		}
	}
	if k.Changed != "" {
		return k.stale(k.Changed)
	}
	return nil
}

// line returns the line on which declaration i now begins, or 0 if it has changed.
func (p *Package) line(i int) int {
	p.once.Do(func() {
		embedded, disk := newFinder(func(name string) ([]byte, error) { return fs.ReadFile(p.Source, name) }), newFinder(os.ReadFile)
		for _, d := range p.Decls {
			switch beside := filepath.Join(filepath.Dir(p.Generated), d.Path); {
			case d.Hash == 0, d.Import != "" && d.Path == "":
			case !strings.HasPrefix(d.Path, "../"):
				d.Line = embedded(cmp.Or(d.Path, d.File), d.Hash)
			case p.builtFrom(beside, d.Hash):
				d.Line = disk(beside, d.Hash)
			}
			p.lines = append(p.lines, d.Line)
		}
	})
	return p.lines[i]
}

// builtFrom reports whether the disk still shows how the program was built, as far as a declaration
// with this hash goes: its file is older than the program, and the generated code has not moved on.
// Go can embed no file from outside a package's folder, so the disk is all that there is to go by.
func (p *Package) builtFrom(file string, hash uint64) bool {
	program, err := os.Executable()
	if err != nil || !filepath.IsAbs(p.Generated) {
		return false
	}
	built, programErr := os.Stat(program)
	written, fileErr := os.Stat(file)
	if programErr != nil || fileErr != nil || !written.ModTime().Before(built.ModTime()) {
		return false
	}
	generated, _ := os.ReadFile(p.Generated) // a missing file holds nothing
	return bytes.Contains(generated, fmt.Appendf(nil, "%#016x", hash))
}

// CheckImported compares every kernel in the program with the source of the helpers that it
// takes from other packages. It passes over source that it cannot find, as on a machine without Go.
var CheckImported = sync.OnceValue(func() error {
	sources := make(map[string]finder)
	for _, k := range registry {
		for _, i := range k.Decls {
			d := k.pkg.Decls[i]
			if d.Import == "" || d.Hash == 0 {
				continue
			}
			source, known := sources[d.Import]
			if !known {
				source = findPackage(d.Import)
				sources[d.Import] = source
			}
			if source != nil && source(d.File, d.Hash) == 0 {
				return k.stale(d.String())
			}
		}
	}
	return nil
})

func findPackage(path string) finder {
	dir, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", path).Output()
	if err != nil {
		return nil
	}
	return newFinder(func(name string) ([]byte, error) {
		return os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), name))
	})
}

// A finder returns the line of the declaration with a hash, or 0 if the file no longer holds it.
type finder func(file string, hash uint64) int

// newFinder returns a finder that scans each file once.
func newFinder(read func(name string) ([]byte, error)) finder {
	files := make(map[string][]fingerprint.Decl)
	return func(file string, hash uint64) int {
		if _, known := files[file]; !known {
			src, _ := read(file) // a missing file holds nothing
			files[file] = fingerprint.Decls(src)
		}
		for _, have := range files[file] {
			if have.Hash == hash {
				return have.Line
			}
		}
		return 0
	}
}
