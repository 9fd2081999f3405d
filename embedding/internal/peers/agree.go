package peers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/store"
)

// ErrDiffer is wrapped by the error of [Group.Same], which all ranks get alike.
var ErrDiffer = fmt.Errorf("%w: the ranks disagree", acc.ErrArgument)

// Same returns an error unless all ranks have the same data, which is described by what.
func (g *Group) Same(ctx context.Context, what string, data []byte) error {
	if g == nil {
		return nil
	}
	digests, err := Gather(ctx, g, sha256.Sum256(data))
	if other := slices.IndexFunc(digests, func(d [sha256.Size]byte) bool { return d != digests[0] }); other >= 0 {
		return fmt.Errorf("embedding: %w: ranks 0 and %d differ in %s", ErrDiffer, other, what)
	}
	return err
}

// kinds are the errors that keep their identity on the way to another rank.
var kinds = []error{
	input.ErrBounds, acc.ErrArgument, acc.ErrOutOfMemory,
	store.ErrMismatch, store.ErrCorrupt, store.ErrNewerFormat, store.ErrNotStore, store.ErrReadOnly, store.ErrLocked,
	store.ErrFull, store.ErrIO, store.ErrUnavailable, store.ErrDenied,
}

// A remoteError is that of another rank.
type remoteError struct {
	rank int
	text string
	kind error // may be nil
}

func (e *remoteError) Error() string { return fmt.Sprintf("rank %d: %s", e.rank, e.text) }
func (e *remoteError) Unwrap() error { return e.kind }

// Agree returns nil if the error of every rank is nil. Otherwise it returns this rank's, or else that
// of the first rank that has one.
func (g *Group) Agree(ctx context.Context, own error) error {
	if g == nil {
		return own
	}
	type outcome struct {
		failed bool
		kind   int32
	}
	kind := slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(own, kind) })
	outcomes, err := Gather(ctx, g, outcome{own != nil, int32(kind)})
	first := slices.IndexFunc(outcomes, func(o outcome) bool { return o.failed })
	if first < 0 {
		return cmp.Or(own, err)
	}
	var text []byte
	if own != nil {
		text = []byte(own.Error())
	}
	if text, err = g.Broadcast(ctx, text, first); own != nil || err != nil {
		return cmp.Or(own, err)
	}
	remote := &remoteError{rank: first, text: string(text)}
	if kind := outcomes[first].kind; kind >= 0 {
		remote.kind = kinds[kind]
	}
	return remote
}
