package protocol

import (
	"syscall"
	"time"
)

// yield offers the core to a worker, or to the rank that this one waits for.
func yield() { _, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }

// nap is for times that Go's timers would round up to a millisecond. It may end early.
func nap(d time.Duration) { _ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil) }
