//go:build unix

package harness

import (
	"os"
	"syscall"
)

// These signals fail only if the process has ended, which its pipes report.

func freeze(p *os.Process) { _ = p.Signal(syscall.SIGSTOP) }
func thaw(p *os.Process)   { _ = p.Signal(syscall.SIGCONT) }
