// Package cudaenv finds a CUDA toolkit and gives the cgo settings that build
// against it. It needs neither cgo nor a GPU itself.
package cudaenv
