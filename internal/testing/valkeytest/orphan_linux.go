package valkeytest

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a test that crashes or times out from leaving servers behind.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
