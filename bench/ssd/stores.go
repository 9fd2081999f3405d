package ssd

import (
	"context"
	"os"
	"runtime"

	"github.com/suri/suri/bench/internal/filled"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/embedding/store/pebble"
)

// An opener opens a kind of store with its default settings.
type opener func(dir string) (store.Store, error)

func openDisk(dir string) (store.Store, error)   { return disk.Open(dir) }
func openPebble(dir string) (store.Store, error) { return pebble.Open(dir) }

// A folder is a store that is closed and deleted after the workload, if not before.
type folder struct {
	store.Store
	dir  string
	open opener
}

func newFolder(env *harness.Env, open opener) *folder {
	dir := env.TempDir()
	return harness.Closing(env, &folder{harness.Must(open(dir)), dir, open})
}

func (f *folder) discard() {
	f.Close()
	os.RemoveAll(f.dir)
}

// reopen closes the store, calls between, and opens it again.
func (f *folder) reopen(between func() error) {
	harness.Require(f.Close())
	harness.Require(between())
	f.Store = harness.Must(f.open(f.dir))
}

func (f *folder) bytes() (total int64) {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // or it has just been deleted
			total += info.Size()
		}
	}
	return total
}

// A table is a folder that has been filled.
type table struct {
	*folder
	*filled.Table
}

func newTable(env *harness.Env, open opener, rows, width int, hashed bool) table {
	f := newFolder(env, open)
	return table{f, filled.New(env, f, rows, width, hashed)}
}

// free is a store that costs nothing: it claims to have every row, and keeps none.
type free struct{ store.Store }

func (free) Get(_ context.Context, _ []int64, _ []byte, found []bool) error {
	for i := range found {
		found[i] = true
	}
	return nil
}

func (free) Set(context.Context, []int64, []byte) error { return nil }

// size is like [harness.Env.Size], and gives a tenth on a small machine.
func size(env *harness.Env, full, quick int) int {
	if runtime.NumCPU() < 8 {
		full /= 10
	}
	return env.Size(full, quick)
}
