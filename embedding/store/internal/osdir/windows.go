//go:build windows

package osdir

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Sync does nothing: Windows cannot sync a folder, and NTFS logs its names.
func (d *Dir) Sync() error { return nil }

// LinkInto makes a hard link in dst to the file name, under the same name.
func (d *Dir) LinkInto(dst *Dir, name string) error {
	from, fromErr := d.Path()
	to, toErr := dst.Path()
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return os.Link(filepath.Join(from, name), filepath.Join(to, name))
}

func setLock(file *os.File, on bool) error {
	if !on {
		return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, new(windows.Overlapped))
	}
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
}

func lockHeld(err error) bool { return errors.Is(err, windows.ERROR_LOCK_VIOLATION) }

// openExcluded recognises the lock of the first release, which opened the file without sharing it.
func openExcluded(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// IsFull reports whether err says that the disk, or the user's quota, is full.
func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) || errors.Is(err, syscall.ENOSPC)
}
