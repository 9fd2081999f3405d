package engine

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"strconv"

	"github.com/suri/suri/internal/runtime/completion"
)

// A host function that waits for its own stream would wait for ever. Waits recognise it by its
// context. Close takes none, so it recognises the goroutine.

// heldBy reports whether ctx is that of a host function now running on one of d's streams.
func (d *Device) heldBy(ctx context.Context) bool {
	return slices.ContainsFunc(d.openStreams(), func(s *Stream) bool { return completion.Holds(ctx, s) })
}

// calledFrom reports whether the caller is a host function of one of the streams.
func calledFrom(streams ...*Stream) bool {
	id := goroutineID()
	return id != 0 && slices.ContainsFunc(streams, func(s *Stream) bool { return s.host.Load() == id })
}

// goroutineID returns the number that heads the caller's stack trace, or 0 if there is none. It
// takes microseconds, so a pump asks once.
func goroutineID() uint64 {
	var head [32]byte
	text := bytes.TrimPrefix(head[:runtime.Stack(head[:], false)], []byte("goroutine "))
	digits, _, _ := bytes.Cut(text, []byte(" "))
	id, _ := strconv.ParseUint(string(digits), 10, 64)
	return id
}
