package disk

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/osdir"
)

// ErrPebble is what [Open] returns for a folder of package pebble, which it leaves alone. It is a
// [store.ErrNotStore].
var ErrPebble = fmt.Errorf("%w of this kind: the folder is a Pebble store; open it with pebble.Open, or move it with store.Copy", store.ErrNotStore)

// describe gives an error its folder, and its kind if it has none.
func describe(dir string, err error) error {
	if err == nil {
		return nil
	}
	for _, kind := range []error{store.ErrCorrupt, store.ErrFull, store.ErrIO, store.ErrLocked, store.ErrNotStore, store.ErrNewerFormat} {
		if errors.Is(err, kind) {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	kind := store.ErrIO
	switch {
	case osdir.IsFull(err):
		kind = store.ErrFull
	case errors.Is(err, io.EOF):
		kind = store.ErrCorrupt
	}
	return fmt.Errorf("%s: %w: %w", dir, kind, err)
}

// harmless reports whether an error is the caller's doing, and leaves the store sound.
func harmless(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, store.ErrMismatch)
}
