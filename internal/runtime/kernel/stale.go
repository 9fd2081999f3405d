package kernel

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/suri/suri/internal/runtime/fingerprint"
)

// ErrStale marks a kernel whose source has changed since its code was generated.
var ErrStale = errors.New("generated code is stale")

func (k *Kernel) stale(d Decl) error {
	return fmt.Errorf("kernel %s: %w: %s in %s has changed; run go generate %s",
		k.Name, ErrStale, d.Name, d.File, k.pkg.Path)
}

// checkFresh compares k with the source of its own package that is embedded in the program.
func (k *Kernel) checkFresh() error {
	for _, i := range k.Decls {
		if k.pkg.line(i) == 0 {
			return k.stale(k.pkg.Decls[i])
		}
	}
	return nil
}

// line returns the line on which declaration i now begins, or 0 if it has changed.
func (p *Package) line(i int) int {
	p.once.Do(func() {
		source := newFinder(p.Source)
		for _, d := range p.Decls {
			if d.Import == "" && d.Hash != 0 {
				d.Line = source.find(d)
			}
			p.lines = append(p.lines, d.Line)
		}
	})
	return p.lines[i]
}

// CheckImported compares every kernel in the program with the source of the helpers that it
// takes from other packages. It passes over source that it cannot find, as on a machine without Go.
var CheckImported = sync.OnceValue(func() error {
	sources := make(map[string]*finder)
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
			if source != nil && source.find(d) == 0 {
				return k.stale(d)
			}
		}
	}
	return nil
})

func findPackage(path string) *finder {
	dir, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", path).Output()
	if err != nil {
		return nil
	}
	return newFinder(os.DirFS(strings.TrimSpace(string(dir))))
}

// A finder looks for declarations in one package's files, scanning each file once.
type finder struct {
	dir   fs.FS
	files map[string][]fingerprint.Decl
}

func newFinder(dir fs.FS) *finder {
	return &finder{dir, make(map[string][]fingerprint.Decl)}
}

// find returns the line of d, or 0 if its file no longer holds it.
func (f *finder) find(d Decl) int {
	decls, known := f.files[d.File]
	if !known {
		src, _ := fs.ReadFile(f.dir, d.File) // a missing file holds nothing
		decls = fingerprint.Decls(src)
		f.files[d.File] = decls
	}
	for _, have := range decls {
		if have.Hash == d.Hash {
			return have.Line
		}
	}
	return 0
}
