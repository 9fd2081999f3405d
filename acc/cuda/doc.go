// Package cuda runs kernels on an NVIDIA GPU. It works under the build tag cuda,
// with CUDA 12 or 13:
//
//	eval "$(go tool surigen -env)"
//	go build -tags cuda
//
// NVRTC compiles each kernel at its first launch, once for each block size. The
// result is kept in the folder SURI_CACHE, by default suri in the user's cache
// folder; SURI_CACHE=off keeps nothing.
//
// A program built with the tag needs a GPU even to start. Without one it says so
// and exits. Without NVIDIA's driver or NVRTC the system's loader stops it first,
// with "libcuda.so.1: cannot open shared object file", or the same for libnvrtc.
//
// Accelerators use the device's primary context, which they share with the CUDA
// runtime and its libraries, and which lasts until the process ends. [Call],
// [WrapStream] and acc.WrapPointer share streams and memory with them.
package cuda
