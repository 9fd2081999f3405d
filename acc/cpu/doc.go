// Package cpu runs kernels on the host's cores.
//
// One pool of workers serves all streams of an accelerator. Each worker has a
// long run of a launch's blocks, and steals from the others when that is done.
// It turns to the most urgent launch about every 100 µs, so a stream's priority
// acts also on a launch that is already running. Idle workers park.
//
// An [Executor] decides how a block runs. The environment variable SURI_CPU, set
// to native, go or simt, replaces the default. In a CPU profile, the samples of
// each kernel carry its name as the label "kernel".
package cpu
