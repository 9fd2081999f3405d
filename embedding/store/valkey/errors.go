package valkey

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// errLost is a stamp that is not what the node had acknowledged.
var errLost = errors.New("a node has lost writes that it acknowledged, as after a restart, a failover or a flush")

// retryable reports whether it is safe and useful to send a request again.
//
// A time-out is final: the server may yet run the request, and if a retry and a
// later write to the same row had overtaken it, it would undo that write.
func retryable(err error) bool {
	switch replyCode(err) {
	case "":
		return !isTimeout(err)
	case "LOADING", "CLUSTERDOWN", "TRYAGAIN", "MASTERDOWN", "READONLY", "MOVED", "ASK", "BUSY", "UNBLOCKED":
		return true
	}
	return strings.Contains(err.Error(), "cannot be used with replica") // a wait, on a demoted primary
}

// kindOf returns the store's error for a request's.
func kindOf(err error) error {
	switch replyCode(err) {
	case "", lostCode:
		return store.ErrUnavailable
	case "OOM":
		return store.ErrFull
	case "NOAUTH", "WRONGPASS", "NOPERM", "DENIED", "ACL":
		return store.ErrDenied
	case "WRONGTYPE":
		return store.ErrNotStore
	case lockedCode:
		return store.ErrLocked
	case expiredCode:
		return store.ErrExpired
	}
	switch {
	case retryable(err):
		return store.ErrUnavailable
	case strings.Contains(err.Error(), "No space left"):
		return store.ErrFull
	}
	return store.ErrIO
}

// replyCode returns the first word of a server's error, or "" for any other.
func replyCode(err error) string {
	reply, ok := errors.AsType[*valkey.ValkeyError](err)
	if !ok {
		return ""
	}
	code, _, _ := strings.Cut(reply.Error(), " ")
	return code
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && failure.Timeout()
}

// explain turns a request's error into the store's.
func (c *client) explain(err error) error {
	kind := kindOf(err)
	switch text := err.Error(); {
	case isTimeout(err):
		return c.errorf(kind, "no answer within %v", c.timeout)
	case strings.HasPrefix(text, lostCode):
		return c.lost()
	case strings.HasPrefix(text, damagedCode):
		return c.damaged(strings.TrimPrefix(text, damagedCode+" "))
	case strings.HasPrefix(text, lockedCode):
		return fmt.Errorf("%s: %w", c.location(), kind)
	case strings.Contains(text, "with args beginning with"):
		// A server that does not know HELLO or AUTH echoes their arguments,
		// perhaps cut short.
		text, _, _ = strings.Cut(text, ", with args")
		return c.errorf(kind, "%s", text)
	case c.password != "" && strings.Contains(text, c.password):
		return c.errorf(kind, "%s", strings.ReplaceAll(text, c.password, "xxxxx"))
	}
	return c.errorf(kind, "%w", err)
}

func (c *client) errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %w", c.location(), kind, fmt.Errorf(format, args...))
}

func (c *client) lost() error { return c.errorf(store.ErrUnavailable, "%w", errLost) }

// damaged reports a hash whose length is not what the store's writes made it.
func (c *client) damaged(hash string) error {
	return c.errorf(store.ErrCorrupt, "rows of %s have been deleted or added on the server", hash)
}

// split reports a segment that cannot be brought to the commit in the root.
func (c *client) split(commit int64) error {
	return c.errorf(store.ErrCorrupt, "its nodes are not all at commit %d: %w", commit, errLost)
}

// malformed reports a reply of the wrong shape.
func (c *client) malformed() error {
	return c.errorf(store.ErrIO, "the server's reply is not what Valkey would send")
}
