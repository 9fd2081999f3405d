package pebble

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/suri/suri/embedding/store/internal/sticky"
)

// Folders of an engineFS.
const (
	liveDir     = "live"
	snapshotDir = "snapshot"
)

// flushCategory is how the engine labels the tables that empty its write buffers.
const flushCategory vfs.DiskWriteCategory = "pebble-memtable-flush"

// engineFS is the file system that the engine sees. It is in memory, except
// that the contents of tables are on disk, an empty file standing for each.
//
// So the engine alone never changes what a reopened store holds, and its
// catalogue, whose write errors it treats as fatal to the process, cannot fail.
//
// Invariant: a table that the commit file names, or may come to name, is pinned,
// and a pinned table stays on disk. The engine links each table into a snapshot
// while it holds deletions back; Link pins it then, so there is no gap.
type engineFS struct {
	*vfs.MemFS
	disk     folder
	failure  sticky.Error
	deleting sync.WaitGroup

	mu     sync.Mutex
	pinned map[string]bool // by table: whether the engine still uses it
}

func newEngineFS(disk folder, last *record, failure sticky.Error) (*engineFS, error) {
	e := &engineFS{MemFS: vfs.NewMem(), disk: disk, failure: failure, pinned: map[string]bool{}}
	err := e.MkdirAll(liveDir, 0o755)
	for name, data := range last.Catalogue {
		err = errors.Join(err, writeFile(e.MemFS, e.PathJoin(liveDir, name), bytes.Clone(data)))
	}
	for name := range last.Tables {
		err = errors.Join(err, writeFile(e.MemFS, e.PathJoin(liveDir, name), nil))
		e.pinned[name] = true
	}
	return e, err
}

// Create puts a table on disk. Once the store has failed, it keeps flushed
// tables in memory instead: the engine retries a flush until it succeeds, and
// meanwhile blocks writers.
func (e *engineFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	name, failure := e.PathBase(path), e.failure.Err()
	if !isTable(name) || failure != nil && category == flushCategory {
		return e.MemFS.Create(path, category)
	}
	if failure != nil {
		return nil, failure
	}
	if err := writeFile(e.MemFS, path, nil); err != nil {
		return nil, err
	}
	return e.disk.fs.Create(e.disk.path(name), category)
}

func (e *engineFS) Open(path string, opts ...vfs.OpenOption) (vfs.File, error) {
	if name := e.PathBase(path); isTable(name) {
		return e.disk.fs.Open(e.disk.path(name), opts...)
	}
	return e.MemFS.Open(path, opts...)
}

func (e *engineFS) Stat(path string) (vfs.FileInfo, error) {
	if name := e.PathBase(path); isTable(name) {
		return e.disk.fs.Stat(e.disk.path(name))
	}
	return e.MemFS.Stat(path)
}

func (e *engineFS) Link(from, to string) error {
	if name := e.PathBase(from); isTable(name) {
		e.mu.Lock()
		e.pinned[name] = true
		e.mu.Unlock()
	}
	return e.MemFS.Link(from, to)
}

func (e *engineFS) Remove(path string) error {
	name := e.PathBase(path)
	if err := e.MemFS.Remove(path); err != nil || !isTable(name) {
		return err
	}
	e.mu.Lock()
	_, pinned := e.pinned[name]
	if pinned {
		e.pinned[name] = false
	}
	e.mu.Unlock()
	if pinned {
		return nil
	}
	return e.disk.fs.Remove(e.disk.path(name))
}

func (e *engineFS) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return e.disk.fs.GetDiskUsage(e.disk.dir)
}

// takeSnapshot turns the folder of the engine's checkpoint into a record. It asks
// the disk only about the tables that are new since last.
func (e *engineFS) takeSnapshot(last *record) (*record, error) {
	names, err := e.List(snapshotDir)
	if err != nil {
		return nil, err
	}
	r := &record{Tables: map[string]int64{}, Catalogue: map[string][]byte{}}
	for _, name := range names {
		if !isTable(name) {
			if r.Catalogue[name], err = readFile(e.MemFS, e.PathJoin(snapshotDir, name)); err != nil {
				return nil, err
			}
			continue
		}
		if size, known := last.Tables[name]; known {
			r.Tables[name] = size
			continue
		}
		var info fs.FileInfo
		if info, err = e.Stat(name); err != nil {
			return nil, err
		}
		r.Tables[name] = info.Size()
	}
	return r, e.RemoveAll(snapshotDir)
}

// unpinAllBut releases the tables that none of the commits names. It deletes
// the unused ones in the background, since their number follows the compactions
// and not the commit.
func (e *engineFS) unpinAllBut(commits []*record) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var unused []string
	for name, used := range e.pinned {
		if !slices.ContainsFunc(commits, func(r *record) bool { _, named := r.Tables[name]; return named }) {
			delete(e.pinned, name)
			if !used {
				unused = append(unused, name)
			}
		}
	}
	e.deleting.Go(func() {
		for _, name := range unused {
			_ = e.disk.fs.Remove(e.disk.path(name)) // Close and Open try again
		}
	})
}
