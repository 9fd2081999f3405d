// Package device is what kernel code calls: index loops, scratch memory, collectives, atomics
// and math.
//
// A kernel is a Go function marked //suri:kernel whose first parameter is a [*Thread]. Every
// thread of a launch runs it, and loops such as [Thread.Grid] hand out the indices. On a GPU,
// threads come in warps, of 32 under CUDA, and warps in blocks. On the CPU's fast executors a block
// and a warp are one thread, and the same loops are plain contiguous ones. A kernel that takes its
// indices from these loops works at any block size and warp size, so one source suits both machines.
//
// The functions here are ordinary Go, which the Go and SIMT executors run. For Native and CUDA,
// surigen compiles them with the kernel. docs/kernels.md has the rules and the subset of Go.
package device
