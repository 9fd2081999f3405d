// Package nvrtc compiles generated CUDA to machine code, and caches that on
// disk. It is built under the tag cuda, and needs the toolkit but no GPU or driver.
//
// Its test compiles every generated kernel in the module. This also writes the
// machine code and the report of registers and spills for some of them:
//
//	go test -tags cuda ./internal/cuda/nvrtc -run 'EveryKernel/Dot' -threads 256 -dump DIR
package nvrtc
