package disk

const (
	defaultMemory = 1 << 30
	minMemory     = 1 << 20
	defaultUnit   = 1 << 20
)

// An Option changes how [Open] opens a store. The zero Option changes nothing.
type Option struct{ set func(*options) }

type options struct {
	memory   int64
	readOnly bool
	// unit is the size of a small store's segments. Tests lower it, to reclaim after a few rows.
	unit int64
}

// ReadOnly opens an existing store without locking or changing it, as any number of processes may
// do at once, also beside a writer. A reader keeps the commit that it opened, and that commit's
// space on disk, until it is closed. [Store.Snapshot] gives it a newer one.
func ReadOnly() Option {
	return Option{func(o *options) { o.readOnly = true }}
}

// WithMemory sets the most bytes that the store uses for its index. The default is 1 GiB, and the
// least is 1 MiB. It takes only what it needs: under a byte for each row, which it takes whatever
// the setting, and up to 200 for each row that has changed since the index was last written.
//
// The system's page cache is not counted, although the pages that the store has read appear in the
// resident size of the process. The system takes them back when it needs them.
func WithMemory(bytes int64) Option {
	return Option{func(o *options) { o.memory = bytes }}
}
