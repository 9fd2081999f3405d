package abi

import (
	"io/fs"
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
)

// Version1 is referred to by code that was generated for version 1 of this interface.
const Version1 = true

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
}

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

	// Errors returns what it can pass to device.Fail, as those variables are now.
	Errors func() []error

	// Scratch returns the bytes that a block needs for the Shared and Private slices that the
	// compiler did not place itself. It is nil if there are none.
	Scratch func(args unsafe.Pointer, threads int, gpu bool) int

	inner *kernel.Kernel
}

// A Site is a place where a kernel can fault. It holds an index in Package.Decls, a line counted
// from the start of that declaration, a kind, and for the last two kinds an index in Kernel.Errors.
// The kinds, from 0, are index, slice bound, division, shift, nil pointer, panic and device.Fail.
type Site [4]int

// Panic returns the error that stands for a call of panic with a constant.
func Panic(message string) error { return kernel.Panic(message) }

// Add registers k as a kernel of p, and returns it. Neither may change afterwards.
func (p *Package) Add(k *Kernel) *Kernel {
	if p.inner == nil {
		p.inner = &kernel.Package{Path: p.Path, Source: p.Source, CUDA: p.CUDA, Native: p.Native}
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
		Decls: k.Decls, Sites: sites, Errors: k.Errors, Scratch: k.Scratch,
	})
	return k
}
