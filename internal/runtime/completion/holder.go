package completion

import (
	"context"
	"errors"
	"sync/atomic"
)

// ErrSelfWait is the error of a wait that could never end.
var ErrSelfWait = errors.New("a host function waited for its own stream, which is waiting for it")

// A Holder is the context of a host function, which holds a stream until it
// returns. Every earlier event of that stream has completed by then, so a
// pending one is a later one, and waiting for it would hang.
type Holder struct {
	context.Context
	Stream   any
	Returned atomic.Bool
}

type holderKey struct{}

// Value implements [context.Context].
func (h *Holder) Value(key any) any {
	if key == (holderKey{}) {
		return h
	}
	return h.Context.Value(key)
}

// Holds reports whether ctx comes from a host function now running on stream.
func Holds(ctx context.Context, stream any) bool {
	h, ok := ctx.Value(holderKey{}).(*Holder)
	return ok && h.Stream == stream && !h.Returned.Load()
}
