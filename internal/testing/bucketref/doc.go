// Package bucketref is block bucketize in plain sequential Go. Tests and
// benchmarks compare the kernels with it.
package bucketref
