// Package compile is the kernel compiler. Its stages are packages of their own:
//
//	load   finds kernels, and type-checks what they reach
//	lower  checks the subset, and inlines each kernel into the form of package ir, once a target
//	opt    checks pointers, hoists index checks and shapes loops
//	cgen   prints C and CUDA
//	gogen  prints launchers
package compile
