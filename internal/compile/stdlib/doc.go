// Package stdlib is the part of Go's standard library that kernels may call, written in the
// kernel subset. The compiler inlines MathX for math.X, BitsX for bits.X and CmplxX for cmplx.X,
// unless it has an intrinsic of that name. The standard library's own source will not do: it is
// partly assembly, and generated code would then change with the Go release.
//
// For the CPU it also has the elementary functions, such as CPUExp: see float.go.
package stdlib
