// Package hostcuda is an accelerator that runs the generated CUDA without a GPU, for tests of the compiler.
//
// A launch gets the variant and the grid that it would get on a GPU. g++ compiles the kernel into a
// program that runs its threads one after another, so there can be no barriers or collectives. That
// program stops, and the launch fails, if a signed integer overflows or if a thread touches memory
// outside the allocations that the launch was given.
package hostcuda
