// Package tables holds the benchmarks of package embedding and its kernels.
package tables
