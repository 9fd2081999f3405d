package pebble

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/suri/suri/embedding/store"
)

// The files of a store, beside its tables.
const (
	commitFile = "suri.commit"
	draftFile  = "suri.commit.tmp"
	lockFile   = "suri.lock"
)

// folder is a store's folder on disk.
type folder struct {
	fs  vfs.FS
	dir string
}

func (f folder) path(name string) string { return f.fs.PathJoin(f.dir, name) }

func (f folder) errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.dir, kind, fmt.Sprintf(format, args...))
}

// holdsStore reports whether the folder holds a store, or else is free to take
// one. Any other content is an error.
func (f folder) holdsStore() (bool, error) {
	info, err := f.fs.Stat(f.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, diskError(f.dir, err)
	case !info.IsDir():
		return false, f.errorf(store.ErrNotStore, "it is a file, and a store is a folder")
	}
	names, err := f.fs.List(f.dir)
	if err != nil {
		return false, diskError(f.dir, err)
	}
	if slices.Contains(names, commitFile) {
		return true, nil
	}
	// An interrupted creation leaves the first two; a mount point has the third.
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == lockFile || name == draftFile || name == "lost+found"
	})
	slices.Sort(names)
	if i := slices.IndexFunc(names, func(name string) bool { return !isTable(name) }); i >= 0 {
		return false, f.errorf(store.ErrNotStore, "it holds %q but no %s; name a new or empty folder", names[i], commitFile)
	}
	if len(names) > 0 {
		return false, f.errorf(store.ErrCorrupt, "it has tables, but %s is missing", commitFile)
	}
	return false, nil
}

// create makes the folder and any missing parents, durably.
func (f folder) create() error {
	if _, err := f.fs.Stat(f.dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := folder{f.fs, f.fs.PathDir(f.dir)}
	if parent.dir != f.dir {
		if err := parent.create(); err != nil {
			return err
		}
	}
	if err := f.fs.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	return parent.sync()
}

// lock takes the writer's lock, which the system drops when the process dies.
func (f folder) lock() (io.Closer, error) {
	if f.fs == vfs.Default {
		// Within a process, locks are told apart by their paths.
		dir, err := filepath.Abs(f.dir)
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return nil, diskError(f.dir, err)
		}
		f.dir = dir
	}
	lock, err := f.fs.Lock(f.path(lockFile))
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return nil, diskError(f.dir, err)
	}
	if err != nil {
		return nil, f.errorf(store.ErrLocked, "cannot lock %s: %v", lockFile, err)
	}
	return lock, nil
}

// load reads the last commit and checks that its tables are there.
func (f folder) load() (*record, error) {
	data, err := readFile(f.fs, f.path(commitFile))
	if err != nil {
		return nil, diskError(f.dir, err)
	}
	r, err := decodeRecord(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.dir, err)
	}
	for name, size := range r.Tables {
		info, err := f.fs.Stat(f.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, f.errorf(store.ErrCorrupt, "table %s is missing", name)
		case err != nil:
			return nil, diskError(f.dir, err)
		case info.Size() != size:
			return nil, f.errorf(store.ErrCorrupt, "table %s has %d bytes, but had %d", name, info.Size(), size)
		}
	}
	return r, nil
}

// save makes r the last commit. The contents of its tables are synced already;
// the first sync of the folder covers their names, the second the rename.
func (f folder) save(r *record) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	if err := writeFile(f.fs, f.path(draftFile), data); err != nil {
		return err
	}
	if err := f.sync(); err != nil {
		return err
	}
	if err := f.fs.Rename(f.path(draftFile), f.path(commitFile)); err != nil {
		return err
	}
	return f.sync()
}

// sweep deletes the tables that the last commit, r, does not name. It syncs
// first: r's writer may have died before the rename was durable, and until then
// the commit before still needs its tables.
func (f folder) sweep(r *record) error {
	if err := f.sync(); err != nil {
		return err
	}
	names, err := f.fs.List(f.dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, keep := r.Tables[name]; !keep && isTable(name) {
			if err := f.fs.Remove(f.path(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyTo makes dst a store whose last commit is r, sharing tables if it can.
func (f folder) copyTo(dst folder, r *record) error {
	if err := dst.create(); err != nil {
		return err
	}
	for name := range r.Tables {
		if err := vfs.LinkOrCopy(f.fs, f.path(name), dst.path(name)); err != nil {
			return err
		}
	}
	return dst.save(r)
}

func (f folder) sync() error {
	dir, err := f.fs.OpenDir(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func readFile(fsys vfs.FS, path string) ([]byte, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return data, errors.Join(err, file.Close())
}

// writeFile writes and syncs a file. It may overwrite data, as [vfs.File] may.
func writeFile(fsys vfs.FS, path string, data []byte) error {
	file, err := fsys.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
