// Bench measures Suri's workloads beside their baselines.
//
// Usage:
//
//	go run ./bench [-json] [-run REGEXP] [-list] [-quick] [-peers=false] [-time DURATION] [-chart FILE]
//		[-prebuild FOLDER] [-prebuilt FOLDER]
//
// Add -tags cuda to measure the GPU. A workload and its baseline run
// alternately on the same input, both results are checked, and the medians are
// reported. Baselines in C, CUDA C++, ISPC and Python run in their own process,
// from sources embedded in this program; one whose compiler or library is not
// installed is reported as missing, unless it was prebuilt.
package main
