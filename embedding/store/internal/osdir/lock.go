package osdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/suri/suri/embedding/store"
)

// Lock takes the lock on a file, which it creates if need be. The lock excludes this process as
// it does others, and the system drops it when the process dies.
func (d *Dir) Lock(name string) (io.Closer, error) {
	file, err := d.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		if openExcluded(err) {
			err = fmt.Errorf("%w: %w", store.ErrLocked, err)
		}
		return nil, err
	}
	if err := setLock(file, true); err != nil {
		return nil, errors.Join(LockError(name, err), file.Close())
	}
	return lock{file}, nil
}

// LockError describes the system's refusal to lock a file. It is a [store.ErrLocked] only if
// someone holds the lock, and not if, say, the file system has no locks.
func LockError(name string, err error) error {
	if _, cannotOpen := errors.AsType[*fs.PathError](err); !cannotOpen && lockHeld(err) {
		return fmt.Errorf("%w: %s is locked", store.ErrLocked, name)
	}
	return fmt.Errorf("cannot lock %s: %w", name, err)
}

type lock struct{ file *os.File }

// Close unlocks first, because a child process that is being started shares the file.
func (l lock) Close() error { return errors.Join(setLock(l.file, false), l.file.Close()) }
