package pebbleopt

import "github.com/cockroachdb/pebble/v2/vfs"

// Options are what the options of pebble.Open set.
type Options struct {
	FS       vfs.FS
	Memory   int64
	ReadOnly bool
	NoTuning bool // of malloc
}

// An Option converts to a pebble.Option, which has neither its method nor a field that users can name.
type Option struct{ set func(*Options) }

// New returns the option that calls set.
func New(set func(*Options)) Option { return Option{set} }

// Apply changes o. The zero Option changes nothing.
func (opt Option) Apply(o *Options) {
	if opt.set != nil {
		opt.set(o)
	}
}

// WithFS puts the store on another file system, such as one that injects faults or loses power.
func WithFS(fs vfs.FS) Option {
	return New(func(o *Options) { o.FS = fs })
}
