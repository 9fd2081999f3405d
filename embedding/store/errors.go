package store

import "errors"

// The errors of a store wrap one of these, and also the cause when there is
// one, so that errors.Is(err, syscall.ENOSPC) works too.
var (
	// ErrArgument reports an argument that is wrong in itself, such as a batch
	// whose lengths disagree. It is not the ErrArgument of package embedding,
	// which promises that the tables are unharmed.
	ErrArgument = errors.New("bad argument")
	// ErrMismatch reports stored data of another shape than the caller's.
	ErrMismatch = errors.New("store holds other data")
	// ErrClosed reports a call after Close.
	ErrClosed = errors.New("store is closed")
	// ErrReadOnly reports a write to a store that was opened for reading.
	ErrReadOnly = errors.New("store is read-only")
	// ErrLocked reports that another writer has the store.
	ErrLocked = errors.New("store is in use by another writer")
	// ErrExpired reports a reader whose commit the writer has since reclaimed.
	// [Database.Snapshot] gives it the newest.
	ErrExpired = errors.New("store no longer has the commit being read")
	// ErrNotStore reports a location that holds something other than a store.
	ErrNotStore = errors.New("not a store")
	// ErrNewerFormat reports a store that a later release wrote.
	ErrNewerFormat = errors.New("store has a newer format")
	// ErrCorrupt reports stored data that is damaged or missing.
	ErrCorrupt = errors.New("store is damaged")
	// ErrFull reports a disk with no space left, or a server with no memory.
	ErrFull = errors.New("store is full")
	// ErrIO reports any other failed read, write or sync.
	ErrIO = errors.New("store I/O failed")
	// ErrUnavailable reports a server that cannot be reached, does not answer
	// in time, or has restarted.
	ErrUnavailable = errors.New("store is unavailable")
	// ErrDenied reports a server that refuses the client's credentials.
	ErrDenied = errors.New("access to the store is denied")
)
