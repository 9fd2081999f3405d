//go:build unix && !linux

package osdir

import (
	"os"

	"golang.org/x/sys/unix"
)

// setLock uses flock, which on these systems also excludes the first release's fcntl lock.
func setLock(file *os.File, on bool) error {
	if !on {
		return unix.Flock(int(file.Fd()), unix.LOCK_UN)
	}
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
}
