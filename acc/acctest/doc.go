// Package acctest runs a test on every executor and back end in the build.
//
// A kernel that passes under [Run] has run as vectorised C, as plain Go, and as a
// simulated GPU, where go test -race reports a missing barrier or a missing wait
// between streams. With the build tag cuda it has also run on the GPU.
package acctest
