package kernel

import "strings"

const (
	// EntryPoint is the name of the __global__ function in a kernel's CUDA source.
	EntryPoint = "suri_kernel"

	// Heading begins each kernel's part of a generated C or CUDA file. The kernel's name follows it.
	Heading = "\n// Kernel "
)

// A CUDAUnit is a whole translation unit for one kernel. It is compiled once for each block size,
// with the macro SURI_THREADS defined as that size.
type CUDAUnit struct{ Name, Source string }

// SplitCUDA returns the kernels of a generated CUDA file, in order.
func SplitCUDA(file string) (units []CUDAUnit) {
	parts := strings.Split(file, Heading)
	for _, part := range parts[1:] {
		name, _, _ := strings.Cut(part, "\n")
		units = append(units, CUDAUnit{name, parts[0] + Heading + part})
	}
	return units
}

// CUDASource returns k's translation unit.
func (k *Kernel) CUDASource() string { return SplitCUDA(k.pkg.CUDA)[k.Index].Source }
