//go:build cuda

package main

// A program with the tag cuda calls cuInit as it starts, and exits if that fails. A library must not
// end its host, nor start CUDA before the host has forked or chosen its GPUs. So the linker diverts
// those calls, and the driver starts when tables are first opened on a GPU.

/*
#cgo LDFLAGS: -lcuda -Wl,--wrap,cuInit
#cgo linux CFLAGS: -I/usr/local/cuda/include
#include <cuda.h>

CUresult __real_cuInit(unsigned flags);
CUresult __wrap_cuInit(unsigned flags) { return CUDA_SUCCESS; }

static CUresult start_driver(void) { return __real_cuInit(0); }
*/
import "C"

import "fmt"

func startDriver() error {
	if code := C.start_driver(); code != C.CUDA_SUCCESS {
		return fmt.Errorf("there is no GPU to use (error %d from cuInit): check nvidia-smi and CUDA_VISIBLE_DEVICES, or open the tables on the CPU", code)
	}
	return nil
}
