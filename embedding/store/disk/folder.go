package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/embedding/store/internal/osdir"
)

// The files of a store, beside its segments.
const (
	manifestFile = osdir.DiskManifest
	draftFile    = manifestFile + ".tmp"
	lockFile     = "suri.lock"
)

var errNoStore = fmt.Errorf("%w: the folder is missing or empty", store.ErrNotStore)

// openFolder opens dir, which it first creates if it is missing and create is set.
func openFolder(dir string, create bool) (files.Folder, error) {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist) && !create:
		return nil, errNoStore
	case err == nil && !info.IsDir():
		return nil, fmt.Errorf("%w: it is a file, and a store is a folder", store.ErrNotStore)
	}
	held, err := osdir.OpenOrCreate(dir)
	if err != nil {
		return nil, err
	}
	return files.System(held), nil
}

// holdsStore reports whether the folder holds a store, or else is free to take one. Any other
// content is an error.
func holdsStore(folder files.Folder) (bool, error) {
	names, err := folder.List()
	switch {
	case err != nil:
		return false, err
	case slices.Contains(names, manifestFile):
		return true, nil
	case slices.Contains(names, osdir.PebbleCommit):
		return false, ErrPebble
	}
	// An interrupted creation, of either kind of store, leaves the first three; a mount point has the last.
	leftovers := []string{lockFile, draftFile, osdir.PebbleCommit + ".tmp", "lost+found"}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(leftovers, name) })
	slices.Sort(names)
	if i := slices.IndexFunc(names, func(name string) bool { return !records.IsSegment(name) }); i >= 0 {
		return false, fmt.Errorf("%w: it holds %q but no %s; name a new or empty folder", store.ErrNotStore, names[i], manifestFile)
	}
	if len(names) > 0 {
		return false, records.Damaged("it has segments, but %s is missing", manifestFile)
	}
	return false, nil
}

func checkManifest(folder files.Folder) error {
	data, err := files.Read(folder, manifestFile)
	if err == nil {
		_, err = decodeManifest(data)
	}
	return err
}

// A commit is a manifest with its index and segments open. It never changes.
type commit struct {
	*manifest
	tree   index.Tree
	layout *records.Layout
}

// hold returns c, whose layout then needs one more release.
func (c *commit) hold() *commit {
	c.layout.Hold()
	return c
}

// loadCommit opens the folder's last commit. If that is known, which may be nil, it is not opened
// again.
func loadCommit(folder files.Folder, known *commit) (*commit, error) {
	data, err := files.Read(folder, manifestFile)
	for err == nil {
		c, openErr := openCommit(folder, data, known)
		if !errors.Is(openErr, fs.ErrNotExist) {
			return c, openErr
		}
		// A writer deletes a segment only after it has replaced the manifest that names it.
		tried := data
		if data, err = files.Read(folder, manifestFile); bytes.Equal(data, tried) {
			return nil, openErr
		}
	}
	return nil, err
}

func openCommit(folder files.Folder, data []byte, known *commit) (*commit, error) {
	m, err := decodeManifest(data)
	if err != nil {
		return nil, err
	}
	if known != nil && reflect.DeepEqual(m, known.manifest) {
		return known.hold(), nil
	}
	c := &commit{manifest: m}
	if c.layout, err = records.Open(folder, m.Catalogue); err != nil {
		return nil, err
	}
	if c.tree, err = index.Load(c.layout, m.Root); err != nil {
		c.layout.Release()
		return nil, err
	}
	return c, nil
}

// saveManifest makes m the folder's last commit. The contents of its segments are synced already;
// the first sync of the folder covers their names, the second the rename.
func saveManifest(folder files.Folder, m *manifest) error {
	data, err := m.encode()
	if err != nil {
		return err
	}
	if err := folder.Remove(draftFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := files.Write(folder, draftFile, bytes.NewReader(data), int64(len(data))); err != nil {
		return err
	}
	if err := folder.Sync(); err != nil {
		return err
	}
	if err := folder.Rename(draftFile, manifestFile); err != nil {
		return err
	}
	return folder.Sync()
}

// sweep deletes the segments that the last commit, m, does not name. It syncs first: m's writer may
// have died before the rename was durable, and until then the commit before still needs its segments.
func sweep(folder files.Folder, m *manifest) error {
	if err := folder.Sync(); err != nil {
		return err
	}
	names, err := folder.List()
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, e := range m.Segments {
		named[e.Name] = true
	}
	for _, name := range names {
		if records.IsSegment(name) && !named[name] {
			if err := folder.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}
