// Package setuptest checks what a user is told on a machine that lacks a C compiler, the CUDA
// toolkit, a driver or a GPU. Its tests build a small program, and need no GPU themselves.
package setuptest
