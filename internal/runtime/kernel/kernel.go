package kernel

import (
	"io/fs"
	"slices"
	"sync"
	"unsafe"

	"github.com/suri/suri/internal/runtime/interval"
)

// A Package holds what the kernels of one Go package have in common.
type Package struct {
	Path   string // import path
	Source fs.FS  // the files that Decls names, as they were when the program was built
	Decls  []Decl // every declaration that the kernels were compiled from
	CUDA   string // see SplitCUDA

	// Generated is where the file that describes the package lay when the program was built.
	Generated string

	// Native returns the C entry point of a kernel at a vector level, or nil in a build without cgo.
	Native func(index, level int) unsafe.Pointer

	once  sync.Once
	lines []int // where each of Decls is now, or 0 if it has changed
}

// A Decl names a top-level declaration as the generator saw it.
type Decl struct {
	Import string // its package, if that is not the kernels' own
	Name   string
	File   string
	Line   int
	Hash   uint64 // see package fingerprint; 0 for Suri's own helpers, which are never stale
	Path   string // of File from the kernels' folder, if it is in another package of their module
}

// A Kernel is one compiled kernel, or one instance of a generic one.
type Kernel struct {
	Name     string // such as "blas.Dot" or "blas.Sum[float32]"
	Index    int    // its place in the package's C and CUDA
	FastMath bool
	Indexing Indexing
	Cost     int    // the compiler's estimate of simple operations for each item
	Unroll   int    // items that a GPU thread should have to keep memory busy; 0 means 1
	Decls    []int  // indices in Package.Decls
	Sites    []Site // where it can fault
	Changed  string // a constant or type of another package that is not what it was compiled for

	// TileCols, if not 0, says that a GPU's blocks are tiles of a grid, best of about so many columns.
	TileCols int

	// Assumptions is the text of an interval.Program, which tells what the CUDA may take for granted.
	Assumptions string

	// Formats are those of the lines that it can print.
	Formats []string

	Workspace Workspace

	// Errors returns what it can pass to device.Fail, as those variables are now.
	Errors func() []error

	// Scratch returns the bytes that a block needs for the Shared and Private slices that the
	// compiler did not place itself. It is nil if there are none.
	Scratch func(args unsafe.Pointer, threads int, gpu bool) int

	pkg     *Package
	id      uint32
	once    sync.Once
	err     error
	program interval.Program
	entries [3]unsafe.Pointer // by vector level
}

// Missing returns a kernel that was never compiled, whose Ready returns err.
func Missing(name string, err error) *Kernel { return &Kernel{Name: name, err: err} }

// registry is appended to only while packages initialise.
var registry []*Kernel

// Add registers k as a kernel of p, and returns it.
func (p *Package) Add(k *Kernel) *Kernel {
	k.pkg, k.id = p, uint32(len(registry))
	registry = append(registry, k)
	for _, format := range k.Formats {
		formats[FormatID(format)] = format
	}
	return k
}

// All returns every kernel in the program, indexed by ID.
func All() []*Kernel { return slices.Clip(registry) }

// ID identifies k within this process.
func (k *Kernel) ID() uint32 { return k.id }

// Prints reports whether k calls println, so that its Control needs a Log.
func (k *Kernel) Prints() bool { return len(k.Formats) > 0 }

// Ready returns the reason why k must not be launched, if there is one. It is cheap after the
// first call.
func (k *Kernel) Ready() error {
	k.once.Do(func() {
		if k.err != nil {
			return
		}
		if k.err = k.checkFresh(); k.err == nil {
			k.program, k.err = interval.Parse(k.Assumptions)
		}
		for level := range k.entries {
			k.entries[level] = k.pkg.Native(k.Index, level)
		}
	})
	return k.err
}

// Native returns k's C entry point at a vector level, or nil in a build without cgo.
// It is valid once Ready has succeeded.
func (k *Kernel) Native(level int) unsafe.Pointer { return k.entries[level] }
