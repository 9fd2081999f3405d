// Package bucketize registers the bucketize/ and buckets/ workloads.
//
// On the CPU the baseline is FBGEMM's own operator, which uses one thread and allocates its
// outputs; set GOMAXPROCS=1 to compare like with like. On a GPU it is a recorded time.
package bucketize
