package pebble

import "github.com/cockroachdb/pebble/v2/vfs"

const (
	defaultMemory = 128 << 20
	minMemory     = 1 << 20
)

// An Option changes how [Open] opens a store.
type Option func(*options)

type options struct {
	fs       vfs.FS
	memory   int64
	readOnly bool
}

// ReadOnly opens an existing store without locking or changing it, as any
// number of processes may do at once. It is meant for checkpoints and for
// stores at rest. A reader of a store that is being written sees the commit
// that it opened, and starts to fail once a later commit deletes its tables.
func ReadOnly() Option {
	return func(o *options) { o.readOnly = true }
}

// WithMemory sets the bytes that the engine may use for its write buffers and
// its read cache together. The default is 128 MiB, and the least is 1 MiB.
func WithMemory(bytes int64) Option {
	return func(o *options) { o.memory = bytes }
}

// WithFS puts the store on another file system than the operating system's,
// such as one that encrypts, injects faults or simulates a loss of power.
func WithFS(fs vfs.FS) Option {
	return func(o *options) { o.fs = fs }
}
