// Package harness measures workloads beside their baselines.
//
// A workload registers itself from an init function. Its Setup builds an input
// and returns a [Case] of two contenders, Suri's and the baseline, which the
// harness runs alternately and then checks. [Env.Timed] makes a contender's Run
// from calls on a stream, and [Env.Peer] a contender from a program in C, CUDA
// C++, ISPC or Python. [Must] and [Require] end a workload at its first error.
package harness
