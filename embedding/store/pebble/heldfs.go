package pebble

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/suri/suri/embedding/store/internal/osdir"
)

// system is the operating system's file system, as opposed to one that a test supplies.
var system = vfs.Default

// heldFS is a file system of one open folder: of each path, only the last element counts.
// The methods that it inherits are those that work on paths alone, or that a store never calls.
type heldFS struct {
	vfs.FS
	dir *osdir.Dir
}

// Create replaces the file rather than truncate it, since a checkpoint may have a link to it.
func (h heldFS) Create(path string, _ vfs.DiskWriteCategory) (vfs.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	file, err := h.open(filepath.Base(path), flags)
	if errors.Is(err, fs.ErrExist) {
		if err = h.Remove(path); err == nil {
			return h.open(filepath.Base(path), flags)
		}
	}
	return file, err
}

func (h heldFS) Open(path string, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := h.open(filepath.Base(path), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	for _, opt := range opts {
		opt.Apply(file)
	}
	return file, nil
}

func (h heldFS) open(name string, flags int) (vfs.File, error) {
	file, err := h.dir.OpenFile(name, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return heldFile{file}, nil
}

func (h heldFS) Remove(path string) error { return h.dir.Remove(filepath.Base(path)) }

func (h heldFS) Rename(from, to string) error {
	return h.dir.Rename(filepath.Base(from), filepath.Base(to))
}

func (h heldFS) Lock(path string) (io.Closer, error) { return h.dir.Lock(filepath.Base(path)) }

func (h heldFS) List(string) ([]string, error) { return h.dir.List() }

func (h heldFS) Stat(path string) (vfs.FileInfo, error) {
	return withDevice(h.dir.Stat(filepath.Base(path)))
}

// GetDiskUsage only steers the size of compactions, so a folder that has moved does without it.
func (h heldFS) GetDiskUsage(string) (vfs.DiskUsage, error) {
	if path, err := h.dir.Path(); err == nil {
		if usage, err := h.FS.GetDiskUsage(path); err == nil {
			return usage, nil
		}
	}
	return vfs.DiskUsage{AvailBytes: math.MaxInt64, TotalBytes: math.MaxInt64}, nil
}

type heldFile struct{ *os.File }

func (f heldFile) Stat() (vfs.FileInfo, error) { return withDevice(f.File.Stat()) }

func (f heldFile) SyncData() error { return osdir.SyncData(f.File) }

func (f heldFile) SyncTo(length int64) (fullSync bool, err error) {
	osdir.StartWriteback(f.File, 0, length)
	return false, nil
}

func (f heldFile) Prefetch(offset, length int64) error {
	osdir.Prefetch(f.File, offset, length)
	return nil
}

// Preallocate is for the engine's log, which is off.
func (heldFile) Preallocate(int64, int64) error { return nil }

type fileInfo struct{ fs.FileInfo }

func (fileInfo) DeviceID() vfs.DeviceID { return vfs.DeviceID{} }

func withDevice(info fs.FileInfo, err error) (vfs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return fileInfo{info}, nil
}
