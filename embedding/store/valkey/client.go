package valkey

import (
	"context"
	"math/rand/v2"
	"net"
	"strings"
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
}

func connect(ctx context.Context, o options) (*client, error) {
	c := &client{options: o}
	// NewClient takes no context, so it may have to be left to finish alone.
	connected := make(chan error)
	go func() {
		var err error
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
		if err != nil && c.Client != nil {
			c.Close()
		}
		select {
		case connected <- err:
		case <-ctx.Done():
			if err == nil {
				c.Close()
			}
		}
	}()
	select {
	case err := <-connected:
		if err != nil {
			return nil, c.explain(err)
		}
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// pipeline sends the commands that build returns, all nodes' at once, and
// returns the replies. A retry sends them all again, so they must be idempotent.
func (c *client) pipeline(ctx context.Context, build func() valkey.Commands) (replies []valkey.ValkeyResult, err error) {
	err = c.retry(ctx, func(ctx context.Context) (failure error) {
		replies = c.DoMulti(ctx, build()...)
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

// do is pipeline for one command.
func (c *client) do(ctx context.Context, build func() valkey.Completed) (valkey.ValkeyResult, error) {
	replies, err := c.pipeline(ctx, func() valkey.Commands { return valkey.Commands{build()} })
	if err != nil {
		return valkey.ValkeyResult{}, err
	}
	return replies[0], nil
}

// retry calls attempt, each time under the time-out, until it succeeds, fails
// for good or has used up the retries.
func (c *client) retry(ctx context.Context, attempt func(context.Context) error) error {
	for left, backoff := c.retries, firstBackoff; ; left, backoff = left-1, min(2*backoff, maxBackoff) {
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

// deployment is what the store needs to know about the servers.
type deployment struct {
	primaries int
	// lazyLog says that the primaries log writes, but may acknowledge them
	// before the log is synced.
	lazyLog bool
}

// survey asks each primary for its settings. A node that does not say is passed
// over: it may be a dead replica, or a service that hides its configuration.
func (c *client) survey(ctx context.Context) (deployment, error) {
	var d deployment
	allSync := true
	for address, node := range c.Nodes() {
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		replies := node.DoMulti(limited, node.B().Info().Build(), node.B().ConfigGet().Parameter("appendfsync").Build())
		cancel()
		info, _ := replies[0].ToString()
		config, _ := replies[1].AsStrMap()
		says := func(line string) bool { return strings.Contains(info, "\n"+line) }
		if !says("role:master") {
			continue
		}
		if says("maxmemory_policy:allkeys") && !says("maxmemory:0\r") {
			return d, c.errorf(store.ErrArgument, "%s evicts keys when its memory is full; set its maxmemory-policy to noeviction", address)
		}
		d.primaries++
		logs := says("aof_enabled:1")
		d.lazyLog = d.lazyLog || logs && config["appendfsync"] == "everysec"
		allSync = allSync && logs && config["appendfsync"] != "no"
	}
	d.lazyLog = d.lazyLog && allSync
	return d, ctx.Err()
}
