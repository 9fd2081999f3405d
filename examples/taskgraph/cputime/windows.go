//go:build windows

package cputime

import (
	"syscall"
	"time"
)

// Used returns the time so far, in user and in system mode.
func Used() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user) // a process may always ask about itself
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(kernel)+ticks(user)) * 100 * time.Nanosecond
}
