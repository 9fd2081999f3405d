//go:build unix

package osdir

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes the folder's names durable.
func (d *Dir) Sync() error { return d.self.Sync() }

// LinkInto makes a hard link in dst to the file name, under the same name.
func (d *Dir) LinkInto(dst *Dir, name string) error {
	if err := unix.Linkat(int(d.self.Fd()), name, int(dst.self.Fd()), name, 0); err != nil {
		return &os.LinkError{Op: "link", Old: name, New: dst.Name(), Err: err}
	}
	return nil
}

func lockHeld(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) }

func openExcluded(error) bool { return false }

// IsFull reports whether err says that the disk, or the user's quota, is full.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
