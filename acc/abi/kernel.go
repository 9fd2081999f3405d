package abi

import (
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"github.com/suri/suri/internal/runtime/fingerprint"
	"github.com/suri/suri/internal/runtime/kernel"
)

// Generated code refers to the version of this interface that it needs.
const (
	Version1 = true
	Version2 = true // adds BindView, LayoutHash, Decl.Path, and the fields of Kernel from Indexing to Facts
)

// A Package holds what the kernels of one Go package have in common.
type Package struct {
	Path   string // import path
	Source fs.FS  // the files that Decls names, as they were when the program was built
	Decls  []Decl // every declaration that the kernels were compiled from
	CUDA   string // a prelude, and then the source of each kernel in the order of Index

	// Native returns a kernel's C entry point, or nil in a build without cgo. The vector level is
	// 0 for the processor's baseline, 1 for AVX2 and 2 for AVX-512.
	Native func(index, level int) unsafe.Pointer

	inner *kernel.Package
}

// A Decl names a top-level declaration as the generator saw it.
type Decl struct {
	Import string // its package, if that is not the kernels' own
	Name   string
	File   string
	Line   int
	Hash   uint64 // of its tokens; 0 for Suri's own helpers, which are never stale

	// Path leads from the kernels' folder to File, if that is in another package of their module.
	// Unless it begins with "..", Package.Source holds it.
	Path string
}

// A Fact is something that compiled code takes for granted of another package.
type Fact struct {
	Subject string // such as "geo.Scale"
	Holds   bool
}

// LayoutHash returns a hash of how a T is made up: its kinds, lengths and field names, at every depth.
func LayoutHash[T any]() uint64 { return fingerprint.Layout(reflect.TypeFor[T]()) }

// A Kernel is one compiled kernel, or one instance of a generic one.
type Kernel struct {
	Name     string    // such as "blas.Dot" or "blas.Sum[float32]"
	Index    int       // its place in the package's C and CUDA
	TypeArgs []TypeArg // of a generic kernel
	FastMath bool
	Cost     int    // the compiler's estimate of simple operations for each item
	Unroll   int    // items that a GPU thread should have to keep memory busy; 0 means 1
	Decls    []int  // indices in Package.Decls
	Sites    []Site // where it can fault

	// Indexing is how threads find their items: 0 by a loop over the launch, 1 in another way that may
	// suit any number of blocks, 2 from their block's index, and 3 from their index in the launch.
	// A Cost of 0 also says that there is no such loop.
	Indexing int

	// TileCols, if not 0, says that a GPU's blocks are tiles of a grid, best of about so many columns.
	TileCols int

	// Assumptions is a program that works out, from a launch's arguments, what the CUDA may take for granted.
	Assumptions string

	// Formats are those of its calls of println. The C and the CUDA name each by its FNV-1a hash.
	Formats []string

	Workspace Workspace

	// Facts must all hold, or the kernel is stale.
	Facts []Fact

	// Errors returns what it can pass to device.Fail, as those variables are now.
	Errors func() []error

	// Scratch returns the bytes that a block needs for the Shared and Private slices that the
	// compiler did not place itself. It is nil if there are none.
	Scratch func(args unsafe.Pointer, threads int, gpu bool) int

	inner *kernel.Kernel
}

// A Workspace describes the memory through which a kernel's blocks reduce or scan. A launch passes it as
// a slice that follows the kernel's own arguments, with a slot for each block.
type Workspace struct {
	Offset int  // of the slice, in the arguments
	Slot   int  // bytes; 0 if there is no workspace
	Scans  bool // the slots must start as zero
}

// A Site is a place where a kernel can fault. It holds an index in Package.Decls, a line counted
// from the start of that declaration, a kind, and for kinds 5 and 6 an index in Kernel.Errors.
// The kinds, from 0, are index, slice bound, division, shift, nil pointer, panic and device.Fail.
// Those of views begin at 16.
type Site [4]int

// Panic returns the error that stands for a call of panic with a constant.
func Panic(message string) error { return kernel.Panic(message) }

// Add registers k as a kernel of p, and returns it. Neither may change afterwards.
func (p *Package) Add(k *Kernel) *Kernel {
	if p.inner == nil {
		p.inner = &kernel.Package{Path: p.Path, Source: p.Source, CUDA: p.CUDA, Native: p.Native}
		_, p.inner.Generated, _, _ = runtime.Caller(1)
		for _, d := range p.Decls {
			p.inner.Decls = append(p.inner.Decls, kernel.Decl(d))
		}
	}
	sites := make([]kernel.Site, len(k.Sites))
	for i, s := range k.Sites {
		sites[i] = kernel.Site(s)
	}
	k.inner = p.inner.Add(&kernel.Kernel{
		Name: k.Name, Index: k.Index, FastMath: k.FastMath, Cost: k.Cost, Unroll: k.Unroll,
		Decls: k.Decls, Sites: sites, Errors: k.Errors, Scratch: k.Scratch, Formats: k.Formats,
		Indexing: kernel.Indexing(k.Indexing), TileCols: k.TileCols, Assumptions: k.Assumptions,
		Workspace: kernel.Workspace(k.Workspace),
	})
	if k.Cost == 0 {
		k.inner.Indexing = max(k.inner.Indexing, kernel.Strided)
	}
	if i := slices.IndexFunc(k.Facts, func(f Fact) bool { return !f.Holds }); i >= 0 {
		k.inner.Changed = k.Facts[i].Subject
	}
	return k
}
