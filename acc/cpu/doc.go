// Package cpu runs kernels on the host's cores.
//
// One pool of workers serves all streams of an accelerator. Workers claim short
// runs of blocks from the most urgent launch, so a stream's priority acts also
// on a launch that is already running, and they park when there is nothing to do.
//
// An [Executor] decides how a block runs. The environment variable SURI_CPU, set
// to native, go or simt, replaces the default. In a CPU profile, the samples of
// each kernel carry its name as the label "kernel".
package cpu
