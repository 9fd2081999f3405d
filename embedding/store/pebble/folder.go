package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/osdir"
)

// The files of a store, beside its tables.
const (
	commitFile = osdir.PebbleCommit
	draftFile  = "suri.commit.tmp"
	lockFile   = "suri.lock"
)

// folder is a store's folder on disk.
type folder struct {
	fs   vfs.FS
	dir  string
	held *osdir.Dir // what fs works on; nil on a test's file system, where dir is a fixed path
}

// openFolder opens dir, which it first creates if it is missing and create is set.
func openFolder(fsys vfs.FS, dir string, create bool) (folder, error) {
	f := folder{fs: fsys, dir: dir}
	info, err := fsys.Stat(dir)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !create:
		return f, f.errorf(store.ErrNotStore, "the folder is missing or empty")
	case missing:
		f, err = f.hold(osdir.OpenOrCreate)
	case err == nil && !info.IsDir():
		return f, f.errorf(store.ErrNotStore, "it is a file, and a store is a folder")
	case err == nil:
		f, err = f.hold(osdir.Open)
	}
	return f, diskError(dir, err)
}

// hold returns f bound to the folder that open gives, whatever later becomes of its path.
func (f folder) hold(open func(string) (*osdir.Dir, error)) (folder, error) {
	if f.fs != system {
		return f, f.create()
	}
	held, err := open(f.dir)
	if err != nil {
		return f, err
	}
	return folder{heldFS{system, held}, f.dir, held}, nil
}

func (f folder) close() error {
	if f.held == nil {
		return nil
	}
	return f.held.Close()
}

// discard deletes the folder and closes it.
func (f folder) discard() error {
	if f.held == nil {
		return f.fs.RemoveAll(f.dir)
	}
	return f.held.Discard()
}

func (f folder) path(name string) string { return f.fs.PathJoin(f.dir, name) }

func (f folder) errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.dir, kind, fmt.Sprintf(format, args...))
}

// holdsStore reports whether the folder holds a store, or else is free to take
// one. Any other content is an error.
func (f folder) holdsStore() (bool, error) {
	names, err := f.fs.List(f.dir)
	if err != nil {
		return false, diskError(f.dir, err)
	}
	if slices.Contains(names, commitFile) {
		return true, nil
	}
	if slices.Contains(names, osdir.DiskManifest) {
		return false, f.errorf(store.ErrNotStore, "the folder is a disk store; open it with disk.Open, or move it with store.Copy")
	}
	// An interrupted creation, of either kind of store, leaves the first three; a mount point has the last.
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == lockFile || name == draftFile || name == osdir.DiskManifest+".tmp" || name == "lost+found"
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
	parent := folder{fs: f.fs, dir: f.fs.PathDir(f.dir)}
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
	lock, err := f.fs.Lock(f.path(lockFile))
	if err != nil && f.held == nil {
		err = osdir.LockError(lockFile, err)
	}
	if errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("%s: %w", f.dir, err)
	}
	return lock, diskError(f.dir, err)
}

func (f folder) readRecord() (*record, error) {
	data, err := readFile(f.fs, f.path(commitFile))
	if err != nil {
		return nil, diskError(f.dir, err)
	}
	r, err := decodeRecord(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.dir, err)
	}
	return r, nil
}

// expired returns an error if r has lost a table because a later commit has
// replaced it, and otherwise nil.
func (f folder) expired(r *record) error {
	now, err := f.readRecord()
	if err != nil {
		return nil //nolint:nilerr // the caller's own error says more
	}
	for name := range r.Tables {
		if _, kept := now.Tables[name]; kept {
			continue
		}
		if _, err := f.fs.Stat(f.path(name)); errors.Is(err, fs.ErrNotExist) {
			return f.errorf(store.ErrExpired, "a later commit has deleted table %s", name)
		}
	}
	return nil
}

// load reads the last commit and checks that its tables are there.
func (f folder) load() (*record, error) {
	r, err := f.readRecord()
	if err != nil {
		return nil, err
	}
	for name, size := range r.Tables {
		info, err := f.fs.Stat(f.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, cmp.Or(f.expired(r), f.errorf(store.ErrCorrupt, "table %s is missing", name))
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
	for name := range r.Tables {
		if f.link(dst, name) == nil {
			continue
		}
		if err := vfs.CopyAcrossFS(f.fs, f.path(name), dst.fs, dst.path(name)); err != nil {
			return err
		}
	}
	return dst.save(r)
}

func (f folder) link(dst folder, name string) error {
	if f.held == nil {
		return f.fs.Link(f.path(name), dst.path(name))
	}
	return f.held.LinkInto(dst.held, name)
}

// beside returns the folder at another path of f's file system, not yet held.
func (f folder) beside(dir string) folder {
	if f.held == nil {
		return folder{fs: f.fs, dir: dir}
	}
	return folder{fs: system, dir: dir}
}

func (f folder) sync() error {
	if f.held != nil {
		return f.held.Sync()
	}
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
