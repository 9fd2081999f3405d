package files

import (
	"errors"
	"io"
)

// A Folder is an open folder. Its names are durable only after Sync.
type Folder interface {
	// Create makes a file, which must not exist.
	Create(name string) (File, error)
	// Open opens a file for reading. It stays readable after it is removed.
	Open(name string) (File, error)
	// Link gives dst a hard link to a file, under the same name.
	Link(name string, dst Folder) error
	Rename(from, to string) error
	Remove(name string) error
	List() ([]string, error)
	Sync() error
	// Lock fails with store.ErrLocked if someone has the lock.
	Lock(name string) (io.Closer, error)
	Close() error
}

// A File is an open file. Its contents are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	Size() (int64, error)
	Sync() error
	// Map returns the file's first length bytes in place, or nil if it cannot. Reading past the
	// file's end faults, as does a failure of the disk. Call it at most once; Close unmaps.
	Map(length int64) []byte
	// Prefetch starts to read a range into the page cache, and does not wait. It is a hint.
	Prefetch(offset, length int64)
	Close() error
}

// Read returns the contents of a file.
func Read(folder Folder, name string) ([]byte, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, 0, size))
}

// Write makes a file of the next size bytes of src, and syncs it.
func Write(folder Folder, name string, src io.Reader, size int64) error {
	file, err := folder.Create(name)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(io.NewOffsetWriter(file, 0), src, size); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
