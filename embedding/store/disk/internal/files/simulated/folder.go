package simulated

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
)

// An Op is a kind of operation.
type Op string

// The operations that a hook sees. Those up to Remove change the disk.
const (
	Create   Op = "create"
	Write    Op = "write"
	SyncFile Op = "sync file"
	SyncDir  Op = "sync folder"
	Link     Op = "link"
	Rename   Op = "rename"
	Remove   Op = "remove"
	Open     Op = "open"
	Read     Op = "read"
	List     Op = "list"
	Lock     Op = "lock"
)

// Changes reports whether op changes the disk.
func (op Op) Changes() bool { return op != Open && op != Read && op != List }

// A Folder is a [files.Folder]. It promises only what POSIX does.
type Folder struct {
	// Hook, if not nil, is called before each operation, which fails if it returns an error.
	Hook func(op Op, name string) error

	mu       *sync.Mutex // of the whole disk
	names    map[string]*inode
	durable  map[string]*inode
	unsynced []map[string]*inode // changes of names, each atomic; nil removes
	locked   bool
}

// New returns an empty folder on a disk of its own.
func New() *Folder { return (&Folder{mu: new(sync.Mutex)}).Sibling() }

// Sibling returns an empty folder on f's disk.
func (f *Folder) Sibling() *Folder {
	return &Folder{mu: f.mu, names: map[string]*inode{}, durable: map[string]*inode{}}
}

// AfterPowerCut returns what a power cut might leave of f, which goes on as it is. Each change of a
// name and each sector that was not synced survives with the given chance, whatever their order.
func (f *Folder) AfterPowerCut(random *rand.Rand, chance float64) *Folder {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := maps.Clone(f.durable)
	for _, change := range f.unsynced {
		if random.Float64() < chance {
			apply(names, change)
		}
	}
	after := New()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		data := names[name].afterPowerCut(random, chance)
		after.names[name] = &inode{data: data, durable: slices.Clone(data)}
	}
	after.durable = maps.Clone(after.names)
	return after
}

// Bytes returns the size of the files.
func (f *Folder) Bytes() (total int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.names {
		total += int64(len(n.data))
	}
	return total
}

func apply(names, change map[string]*inode) {
	for name, n := range change {
		if names[name] = n; n == nil {
			delete(names, name)
		}
	}
}

func (f *Folder) change(change map[string]*inode) {
	apply(f.names, change)
	f.unsynced = append(f.unsynced, change)
}

func (f *Folder) hook(op Op, name string) error {
	if f.Hook == nil {
		return nil
	}
	if err := f.Hook(op, name); err != nil {
		return &fs.PathError{Op: string(op), Path: name, Err: err}
	}
	return nil
}

// do runs an operation, under the lock, on a name that must exist or must not.
func (f *Folder) do(op Op, name string, exists bool, run func(*inode)) error {
	if err := f.hook(op, name); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch n := f.names[name]; {
	case exists && n == nil:
		return &fs.PathError{Op: string(op), Path: name, Err: fs.ErrNotExist}
	case !exists && n != nil:
		return &fs.PathError{Op: string(op), Path: name, Err: fs.ErrExist}
	default:
		run(n)
		return nil
	}
}

// Create implements [files.Folder].
func (f *Folder) Create(name string) (opened files.File, err error) {
	err = f.do(Create, name, false, func(*inode) {
		n := new(inode)
		f.change(map[string]*inode{name: n})
		opened = file{f, name, n}
	})
	return opened, err
}

// Open implements [files.Folder].
func (f *Folder) Open(name string) (opened files.File, err error) {
	err = f.do(Open, name, true, func(n *inode) { opened = file{f, name, n} })
	return opened, err
}

// Link implements [files.Folder].
func (f *Folder) Link(name string, dst files.Folder) error {
	to := dst.(*Folder)
	if to.mu != f.mu {
		return &fs.PathError{Op: string(Link), Path: name, Err: fs.ErrInvalid}
	}
	return f.do(Link, name, true, func(n *inode) { to.change(map[string]*inode{name: n}) })
}

// Rename implements [files.Folder].
func (f *Folder) Rename(from, to string) error {
	return f.do(Rename, from, true, func(n *inode) { f.change(map[string]*inode{from: nil, to: n}) })
}

// Remove implements [files.Folder].
func (f *Folder) Remove(name string) error {
	return f.do(Remove, name, true, func(*inode) { f.change(map[string]*inode{name: nil}) })
}

// List implements [files.Folder].
func (f *Folder) List() (names []string, err error) {
	err = f.do(List, ".", false, func(*inode) { names = slices.Sorted(maps.Keys(f.names)) })
	return names, err
}

// Sync implements [files.Folder].
func (f *Folder) Sync() error {
	return f.do(SyncDir, ".", false, func(*inode) { f.durable, f.unsynced = maps.Clone(f.names), nil })
}

// Lock implements [files.Folder].
func (f *Folder) Lock(name string) (io.Closer, error) {
	var held bool
	if err := f.do(Lock, name, false, func(*inode) { held, f.locked = f.locked, true }); err != nil {
		return nil, err
	}
	if held {
		return nil, store.ErrLocked
	}
	return lock{f}, nil
}

// Close does nothing, so that a folder can be opened again.
func (f *Folder) Close() error { return nil }

type lock struct{ *Folder }

func (l lock) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.locked = false
	return nil
}
