//go:build unix

package cputime

import (
	"syscall"
	"time"
)

// Used returns the time so far, in user and in system mode.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
