// Package twin measures plainly written kernels beside their twins: the same
// kernels, as plainly written, in CUDA C++, in C with OpenMP and in ISPC.
//
// A workload names each argument of its kernel with [Num], [In], [Out] or
// [InOut]. The twin gets the same values under those names, and the outputs of
// the two are compared after their first run.
package twin
