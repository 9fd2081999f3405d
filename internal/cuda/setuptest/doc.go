// Package setuptest checks what a user is told on a machine that lacks a C compiler, the CUDA
// toolkit, a driver or a GPU. It also tries the sharing of memory and streams on a stand-in for the
// driver. Its tests need no GPU themselves.
package setuptest
