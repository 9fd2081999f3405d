package store

import "context"

// Store maps non-negative keys to rows of bytes.
//
// Get and Set take a batch: row i is rows[i*w:(i+1)*w], where the width w is
// len(rows)/len(keys). Both skip the positions whose key is negative, and
// neither changes keys or keeps its arguments. An empty batch does nothing.
//
// All methods are safe for concurrent use. After an error other than
// [ErrArgument], [ErrMismatch] or [ErrReadOnly], a store may refuse every later
// call; reopening it gives the last commit.
type Store interface {
	// Get copies each row that the store holds to its position in rows, and
	// sets found[i] to whether it did. It does not touch the other rows. It
	// sees every Set that has returned, committed or not. A stored row of
	// another width is an [ErrMismatch].
	Get(ctx context.Context, keys []int64, rows []byte, found []bool) error

	// Set stores rows under keys. If a key repeats, its last row wins.
	Set(ctx context.Context, keys []int64, rows []byte) error

	// Scan calls visit for each row with first <= key <= last, in key order,
	// and stops at visit's first error, which it returns. It sees every Set
	// that returned before it began. The row is valid only during the call,
	// and visit must not call the store.
	Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error

	// Commit makes metadata and every Set that has returned durable, all
	// together or not at all. After a crash or Close, the store reopens with
	// exactly the rows and metadata of its last commit. If Commit fails, that
	// is either this commit or the one before. The cost follows the number of
	// rows set since the commit before.
	Commit(ctx context.Context, metadata []byte) error

	// Metadata returns a copy of the last commit's metadata. It is nil only
	// if there has been no commit.
	Metadata() []byte

	// Stats does no I/O. After Close it returns zeros.
	Stats() Stats

	// Close waits for calls in progress, drops whatever was set since the
	// last commit, and releases the store. A second Close does nothing.
	Close() error
}

// Stats describe a [Store] at one moment. Later releases may add fields.
type Stats struct {
	// MemoryBytes is what the store holds in this process for rows and their
	// indexes. A server's memory is not counted.
	MemoryBytes int64
}
