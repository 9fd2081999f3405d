// Package stdlib stands in for the functions of Go's standard library whose own source a kernel
// cannot use, since it is assembly, recurses or takes an interface. It is written in the kernel
// subset. The compiler inlines MathX for math.X, and likewise BitsX, SlicesX and SortX, unless it has
// an intrinsic of that name. Where there is neither, it compiles Go's source.
//
// For the CPU it also has the elementary functions, such as CPUExp: see float.go.
package stdlib
