package pebble

import "github.com/suri/suri/embedding/internal/pebbleopt"

const (
	defaultMemory = 128 << 20
	minMemory     = 1 << 20
)

// An Option changes how [Open] opens a store. The zero Option changes nothing.
type Option pebbleopt.Option

type options = pebbleopt.Options

// ReadOnly opens an existing store without locking or changing it, as any
// number of processes may do at once. It is meant for checkpoints and for
// stores at rest. A reader of a store that is being written sees the commit
// that it opened, and fails with [store.ErrExpired] once it needs a table that
// a later commit has deleted. [Store.Snapshot] then gives it the newest.
func ReadOnly() Option {
	return Option(pebbleopt.New(func(o *options) { o.ReadOnly = true }))
}

// WithMemory sets the bytes that the store may use, for write buffers, a read
// cache and the engine's own needs. The default is 128 MiB. The least is 1 MiB,
// but the engine takes some 10 MiB whatever the setting.
func WithMemory(bytes int64) Option {
	return Option(pebbleopt.New(func(o *options) { o.Memory = bytes }))
}

// WithoutMallocTuning leaves glibc's allocator as it is, for a process whose other C code
// allocates large blocks often. The store may then take several times its memory setting.
func WithoutMallocTuning() Option {
	return Option(pebbleopt.New(func(o *options) { o.NoTuning = true }))
}
