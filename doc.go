// Package suri is the root of a library that runs a kernel, written once as a Go
// function, on every CPU core or on a CUDA GPU. The package itself is empty.
//
// Kernels use [github.com/suri/suri/acc/device] and are compiled by the
// surigen command. Host code opens an accelerator with
// [github.com/suri/suri/acc/auto], holds its memory through
// [github.com/suri/suri/acc], and orders work with
// [github.com/suri/suri/stream] and [github.com/suri/suri/event].
//
// Built on those, [github.com/suri/suri/kernels] has scan, sort, unique
// and bucketize, and [github.com/suri/suri/embedding] has embedding
// tables that outgrow memory.
package suri
