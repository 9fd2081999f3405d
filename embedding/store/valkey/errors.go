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

// classify returns the kind of a request's error, and whether it is safe and
// useful to send the request again.
//
// A time-out is final: the server may yet run the request, and if a retry and a
// later write to the same row had overtaken it, it would undo that write.
func classify(err error) (kind error, retry bool) {
	reply, ok := errors.AsType[*valkey.ValkeyError](err)
	if !ok {
		return store.ErrUnavailable, !isTimeout(err)
	}
	switch code, _, _ := strings.Cut(reply.Error(), " "); code {
	case "LOADING", "CLUSTERDOWN", "TRYAGAIN", "MASTERDOWN", "READONLY", "MOVED", "ASK", "BUSY":
		return store.ErrUnavailable, true
	case "OOM":
		return store.ErrFull, false
	case "NOAUTH", "WRONGPASS", "NOPERM", "DENIED", "ACL":
		return store.ErrDenied, false
	case "WRONGTYPE":
		return store.ErrNotStore, false
	case lockedCode:
		return store.ErrLocked, false
	case lostCode:
		return store.ErrUnavailable, false
	}
	if strings.Contains(reply.Error(), "No space left") {
		return store.ErrFull, false
	}
	return store.ErrIO, false
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && failure.Timeout()
}

// explain turns a request's error into the store's.
func (c *client) explain(err error) error {
	kind, _ := classify(err)
	switch text := err.Error(); {
	case isTimeout(err):
		return c.errorf(kind, "no answer within %v", c.timeout)
	case strings.HasPrefix(text, lostCode):
		return c.errorf(kind, "%w", errLost)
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

// malformed reports a reply of the wrong shape.
func (c *client) malformed() error {
	return c.errorf(store.ErrIO, "the server's reply is not what Valkey would send")
}
