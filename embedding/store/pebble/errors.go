package pebble

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"github.com/suri/suri/embedding/store"
)

// diskError gives an error of the engine or the file system its kind.
func diskError(dir string, err error) error {
	if err == nil {
		return nil
	}
	kind := store.ErrIO
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		kind = store.ErrFull
	case pebble.IsCorruptionError(err), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		kind = store.ErrCorrupt
	}
	return fmt.Errorf("%s: %w: %w", dir, kind, err)
}
