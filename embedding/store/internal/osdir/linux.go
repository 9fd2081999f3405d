//go:build linux

package osdir

import (
	"os"

	"golang.org/x/sys/unix"
)

// setLock locks the open file, not the process. Unlike flock, such a lock also excludes the first
// release's, which was the process's.
func setLock(file *os.File, on bool) error {
	lock := unix.Flock_t{Type: unix.F_UNLCK}
	if on {
		lock.Type = unix.F_WRLCK
	}
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock)
}

// SyncData makes a file's contents and size durable, but perhaps not its times.
func SyncData(file *os.File) error {
	for {
		switch err := unix.Fdatasync(int(file.Fd())); err {
		case nil:
			return nil
		case unix.EINTR:
		default:
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}

// StartWriteback begins to write a range of a file to the disk, so that a later sync has less to
// wait for. It is a hint: that sync reports any failure.
func StartWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// Prefetch begins to read a range of a file into the page cache. It is a hint.
func Prefetch(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_WILLNEED)
}
