//go:build cuda

package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>

// cuBLAS is opened at run time so that building needs none of it. A program that
// has it would include cublas_v2.h, link with -lcublas and make the same calls.

static void *cublas, *handle;

static int load(void) {
	const char *names[] = {"libcublas.so", "libcublas.so.13", "libcublas.so.12"};
	for (int i = 0; i < 3 && !cublas; i++) cublas = dlopen(names[i], RTLD_NOW);
	return cublas != 0;
}

static int dgemm(uintptr_t stream, uintptr_t c, uintptr_t a, uintptr_t b, int n) {
	int (*create)(void **) = dlsym(cublas, "cublasCreate_v2");
	int (*set_stream)(void *, void *) = dlsym(cublas, "cublasSetStream_v2");
	int (*gemm)(void *, int, int, int, int, int, const double *, const double *, int, const double *, int,
		const double *, double *, int) = dlsym(cublas, "cublasDgemm_v2");

	int status = handle ? 0 : create(&handle);
	if (status == 0) status = set_stream(handle, (void *)stream);
	if (status != 0) return status;

	// cuBLAS sees each matrix transposed, so the factors change places.
	double one = 1, zero = 0;
	return gemm(handle, 0, 0, n, n, n, &one, (double *)b, n, (double *)a, n, &zero, (double *)c, n);
}
*/
import "C"

import (
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cuda"
	"github.com/suri/suri/stream"
)

const library = "cuBLAS"

type matrix struct{ buffer acc.Buffer[float64] }

func newMatrix(s stream.Stream, n int) matrix { return matrix{acc.AllocOn[float64](s, n*n)} }

// multiply sets c to a b. cuBLAS enqueues on the same CUDA stream as the kernels
// around it, so the GPU keeps them in order and the host waits for nothing.
func multiply(s stream.Stream, c, a, b matrix, n int) {
	cuda.Call(s, func(stream uintptr, at []uintptr) error {
		if C.load() == 0 {
			return errors.New("found no libcublas.so: add the toolkit's library folder to LD_LIBRARY_PATH")
		}
		status := C.dgemm(C.uintptr_t(stream), C.uintptr_t(at[0]), C.uintptr_t(at[1]), C.uintptr_t(at[2]), C.int(n))
		if status != 0 {
			return fmt.Errorf("cuBLAS returned status %d", status)
		}
		return nil
	}, cuda.PointerTo(c.buffer), cuda.PointerTo(a.buffer), cuda.PointerTo(b.buffer))
}
