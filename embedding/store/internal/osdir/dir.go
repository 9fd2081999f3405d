package osdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Dir is an open folder. It stays the same folder when the working directory changes, a link on
// its path is repointed, or it is renamed.
type Dir struct {
	*os.Root
	self *os.File
	path string
}

// Open opens the folder that path names now.
func Open(path string) (*Dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return hold(root, path)
}

func hold(root *os.Root, path string) (*Dir, error) {
	self, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	d := &Dir{Root: root, self: self}
	d.path, _ = filepath.Abs(path) // without one, Path says that the folder has moved
	return d, nil
}

// Path returns the folder's absolute path, for the few calls that take nothing else. It fails if
// that path no longer leads to the folder.
func (d *Dir) Path() (string, error) {
	held, err := d.self.Stat()
	if err != nil {
		return "", err
	}
	if named, err := os.Stat(d.path); err != nil || !os.SameFile(held, named) {
		return "", fmt.Errorf("%s has moved", d.Name())
	}
	return d.path, nil
}

// Create makes a folder and its missing parents, durably, and opens it. If path exists, the error
// is [fs.ErrExist].
func Create(path string) (*Dir, error) {
	above, name := filepath.Split(filepath.Clean(path))
	if _, err := os.Lstat(path); err == nil || name == "" {
		return nil, &fs.PathError{Op: "mkdir", Path: path, Err: fs.ErrExist}
	}
	parent, err := OpenOrCreate(filepath.Clean(above))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := parent.Mkdir(name, 0o755); err != nil {
		return nil, err
	}
	if err := parent.Sync(); err != nil {
		return nil, err
	}
	root, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	return hold(root, path)
}

// OpenOrCreate is [Open], or [Create] if path is missing.
func OpenOrCreate(path string) (*Dir, error) {
	d, err := Open(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	if d, err = Create(path); errors.Is(err, fs.ErrExist) {
		return Open(path) // another process came first
	}
	return d, err
}

// List returns the names in the folder, in no order.
func (d *Dir) List() ([]string, error) {
	self, err := d.Open(".")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	return self.Readdirnames(-1)
}

// Discard deletes the folder's files, and the folder too unless it has moved.
func (d *Dir) Discard() error {
	names, err := d.List()
	for _, name := range names {
		err = errors.Join(err, d.Remove(name))
	}
	path, moved := d.Path()
	if err = errors.Join(err, d.Close()); moved == nil {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// Close releases the folder. Files that were opened in it stay open.
func (d *Dir) Close() error { return errors.Join(d.self.Close(), d.Root.Close()) }
