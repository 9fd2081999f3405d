// Package executor runs the blocks of a launch on the CPU. It starts no workers and knows nothing
// of streams: the caller decides which goroutine runs which blocks, and when.
package executor
