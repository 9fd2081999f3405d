//go:build cuda

package cudacheck

// #cgo LDFLAGS: -lcuda
// #cgo linux CFLAGS: -I/usr/local/cuda/include
// #if !__has_include(<cuda.h>) || !__has_include(<nvrtc.h>)
// #error The headers of CUDA and NVRTC were not found. Before building with -tags cuda, run: eval "$(go tool surigen -env)"
// #endif
// #include <cuda.h>
// #if CUDA_VERSION >= 13000 && !defined(SURI_CUDA_COMPAT_H)
// #error CUDA 13 needs a compatibility header. Before building with -tags cuda, run: eval "$(go tool surigen -env)"
// #endif
import "C"

import (
	"fmt"
	"os"
)

func init() {
	var problem string
	switch code := C.cuInit(0); code {
	case C.CUDA_SUCCESS:
		return
	case C.CUDA_ERROR_NO_DEVICE:
		problem = "no GPU is visible. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and give a container the GPU (docker run --gpus all)"
	case C.CUDA_ERROR_STUB_LIBRARY:
		problem = "the loader found the toolkit's stub of libcuda in place of a driver. Install NVIDIA's driver, and take the stubs folder out of LD_LIBRARY_PATH"
	case C.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, C.CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
		problem = "libcuda does not match the driver in the kernel. Restart the machine if the driver was just updated"
	default:
		problem = fmt.Sprintf("CUDA does not start (error %d from cuInit). Check that nvidia-smi works", code)
	}
	fmt.Fprintf(os.Stderr, "This program was built with -tags cuda, but %s.\nTo run on the CPU, build it without that tag.\n", problem)
	os.Exit(1)
}
