package valkey

import (
	"context"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
	maxRedirects = 16
)

// client adds time-outs, bounded retries and the store's errors to a connection.
type client struct {
	valkey.Client
	options
	closed atomic.Bool
}

func connect(ctx context.Context, o options) (*client, error) {
	c := &client{options: o}
	var err error
	dial := func() {
		c.Client, err = valkey.NewClient(valkey.ClientOption{
			InitAddress:      o.addresses,
			SelectDB:         o.database,
			Username:         o.user,
			Password:         o.password,
			TLSConfig:        o.tls,
			Dialer:           net.Dialer{Timeout: o.timeout},
			ConnWriteTimeout: o.timeout,
			ClientName:       "suri",
			DisableCache:     true,
			AlwaysPipelining: true, // otherwise a request heeds only its deadline, not cancellation
			DisableRetry:     true,
			ClusterOption:    valkey.ClusterOption{MaxMovedRedirections: maxRedirects},
		})
	}
	hangUp := func() {
		if c.Client != nil {
			c.Close()
		}
	}
	if err := unlessDone(ctx, dial, hangUp); err != nil {
		return nil, err
	}
	if err != nil {
		hangUp()
		return nil, c.explain(err)
	}
	return c, nil
}

// unlessDone calls do, which takes no context. If ctx ends first, do is left to finish alone, and undo follows it.
func unlessDone(ctx context.Context, do, undo func()) error {
	done := make(chan struct{})
	go func() {
		do()
		select {
		case done <- struct{}{}:
		case <-ctx.Done():
			undo()
		}
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pipeline sends the commands that build returns, all nodes' at once, and
// returns the replies. A retry sends them all again, so they must be idempotent.
func (c *client) pipeline(ctx context.Context, build func() valkey.Commands) (replies []valkey.ValkeyResult, err error) {
	err = c.retry(ctx, func(ctx context.Context) (failure error) {
		commands := build()
		if len(commands) == 0 {
			return nil
		}
		replies = c.DoMulti(ctx, commands...)
		for _, reply := range replies {
			if err := reply.Error(); err != nil && !valkey.IsValkeyNil(err) {
				if !retryable(err) {
					return err
				}
				failure = err
			}
		}
		return failure
	})
	return replies, err
}

// do is pipeline for one command, whose reply is not needed.
func (c *client) do(ctx context.Context, build func() valkey.Completed) error {
	_, err := c.pipeline(ctx, func() valkey.Commands { return valkey.Commands{build()} })
	return err
}

// query is pipeline for one command, whose reply must parse.
func query[T any](ctx context.Context, c *client, parse func(valkey.ValkeyResult) (T, error), build func() valkey.Completed) (value T, err error) {
	replies, err := c.pipeline(ctx, func() valkey.Commands { return valkey.Commands{build()} })
	if err != nil {
		return value, err
	}
	if value, err = parse(replies[0]); err != nil {
		return value, c.malformed()
	}
	return value, nil
}

// retry calls attempt, each time under the time-out, until it succeeds, fails
// for good or has used up the retries.
func (c *client) retry(ctx context.Context, attempt func(context.Context) error) error {
	for left, backoff := c.retries, firstBackoff; ; left, backoff = left-1, min(2*backoff, maxBackoff) {
		if c.closed.Load() {
			return store.ErrClosed
		}
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		err := attempt(limited)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !retryable(err) || left == 0 {
			return c.explain(err)
		}
		select {
		case <-time.After(backoff + rand.N(backoff/4)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *client) eval(script string, keys []string, args ...string) valkey.Completed {
	return c.B().Eval().Script(script).Numkeys(int64(len(keys))).Key(keys...).Arg(args...).Build()
}

func (c *client) unlink(ctx context.Context, keys []string) error {
	_, err := c.pipeline(ctx, func() (commands valkey.Commands) {
		for _, key := range keys {
			commands = append(commands, c.B().Unlink().Key(key).Build())
		}
		return commands
	})
	return err
}

func (c *client) isCluster() bool { return c.Mode() == valkey.ClientModeCluster }

// dedicate returns a connection of its own to a node.
func dedicate(ctx context.Context, node valkey.Client) (valkey.DedicatedClient, func(), error) {
	var connection valkey.DedicatedClient
	var release func()
	if err := unlessDone(ctx, func() { connection, release = node.Dedicate() }, func() { release() }); err != nil {
		return nil, nil, err
	}
	return connection, release, nil
}

// survey counts the primaries, and refuses one that would evict rows. A node that
// does not say is passed over: it may be a dead replica, or a service that hides
// its configuration.
func (c *client) survey(ctx context.Context) (primaries int, err error) {
	for address, node := range c.Nodes() {
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		info, _ := node.Do(limited, node.B().Info().Build()).ToString()
		cancel()
		says := func(line string) bool { return strings.Contains(info, "\n"+line) }
		if !says("role:master") {
			continue
		}
		if says("maxmemory_policy:allkeys") && !says("maxmemory:0\r") {
			return 0, c.errorf(store.ErrArgument, "%s evicts keys when its memory is full; set its maxmemory-policy to noeviction", address)
		}
		primaries++
	}
	return primaries, ctx.Err()
}
