// Package cputime reads the processor time that the process has used, in Go and
// in C, on all its threads.
package cputime
