// Interop has another library multiply two matrices between two of Suri's
// kernels, in stream order and with no copy.
//
// On the GPU the library is cuBLAS, which is given the raw stream and device
// addresses. On the CPU it is ordinary Go, and the buffers wrap its slices.
//
//	go run ./examples/interop    # add -tags cuda for the GPU
package main
