// Package thread runs a kernel's Go function, block by block. It is the machinery behind
// acc/device for the Go and SIMT executors.
package thread
