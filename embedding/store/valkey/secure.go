package valkey

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// errMoved is a node that no longer has the key that it was found with.
var errMoved = errors.New("its slots keep changing hands")

// secure returns once the hashes of the probes are whole, and as safe as their
// nodes can make them: in the synced log, and on each replica.
//
// WAITAOF and WAIT have no key for a client to route them by, and cover only the
// writes of their own connection. So it asks which node has each hash, and there
// writes and waits on one connection, which covers all that the node did before.
// Then it asks again, and repeats that for any hash that has changed hands.
func (s *Store) secure(ctx context.Context, probes []probe) error {
	owners, err := s.locate(ctx, probes)
	for hop := 0; err == nil && len(probes) > 0; hop++ {
		if hop == maxRedirects {
			return s.client.errorf(store.ErrUnavailable, "%w", errMoved)
		}
		var flushes map[string]*flush
		if flushes, err = s.flushNodes(ctx, probes, owners); err != nil {
			break
		}
		instant := true
		for _, f := range flushes {
			instant = instant && f.err == nil && !f.waited
		}
		if instant {
			break
		}
		var now []string
		if now, err = s.locate(ctx, probes); err != nil {
			break
		}
		left := 0
		for i, owner := range now {
			if owner != owners[i] || flushes[owner].err != nil {
				probes[left], now[left] = probes[i], owner
				left++
			}
		}
		probes, owners = probes[:left], now[:left]
	}
	return err
}

// locate runs probes, and returns the id of the node that answered each.
func (s *Store) locate(ctx context.Context, probes []probe) (owners []string, err error) {
	c := s.client
	replies, err := c.pipeline(ctx, func() (commands valkey.Commands) {
		for _, p := range probes {
			commands = append(commands, c.eval(locateScript, []string{p.hash}, p.field, strconv.FormatBool(c.isCluster())))
		}
		return commands
	})
	if err != nil {
		return nil, err
	}
	for i, p := range probes {
		values, err := replies[i].AsStrSlice()
		if err != nil || len(values) != 3 {
			return nil, c.malformed()
		}
		length, _ := strconv.ParseInt(values[1], 10, 64) // the script made it from a number
		if err := p.check(values[0], length); err != nil {
			return nil, err
		}
		owners = append(owners, values[2])
	}
	return owners, nil
}

// A flush is the outcome of making one node's writes safe.
type flush struct {
	waited bool
	err    error // one that another attempt may not meet
}

// flushNodes flushes all the owners at once, each through one of its probes.
func (s *Store) flushNodes(ctx context.Context, probes []probe, owners []string) (map[string]*flush, error) {
	nodes, err := s.presence.nodes(ctx, owners)
	if err != nil {
		return nil, err
	}
	flushes := map[string]*flush{}
	var running sync.WaitGroup
	for i, owner := range owners {
		if flushes[owner] != nil {
			continue
		}
		f := &flush{err: errMoved}
		if flushes[owner] = f; nodes[owner] != nil {
			running.Go(func() { f.waited, f.err = s.client.flush(ctx, nodes[owner], probes[i]) })
		}
	}
	if running.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, f := range flushes {
		if f.err != nil && !retryable(f.err) {
			return nil, s.client.explain(f.err)
		}
	}
	return flushes, nil
}

// flush waits until a node that has p's hash has made all its writes safe. It asks
// for the node's settings each time, as those of a promoted replica may differ.
func (c *client) flush(ctx context.Context, node valkey.Client, p probe) (waited bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	connection, release, err := dedicate(ctx, node)
	if err != nil {
		return false, err
	}
	defer release()
	replies := connection.DoMulti(ctx,
		c.B().Asking().Build(), // in case the slot is half moved; a single server refuses it
		c.eval(touchScript, []string{p.hash}, p.field),
		c.B().Info().Section("persistence", "replication").Build(),
		c.B().ConfigGet().Parameter("appendfsync").Build())
	for i, reply := range replies {
		if err := reply.Error(); err != nil && (i == 1 || replyCode(err) == "") {
			return false, err
		}
	}
	// A service may hide its settings, and then there is nothing to wait for.
	info, _ := replies[2].ToString()
	config, _ := replies[3].AsStrMap()

	if strings.Contains(info, "\naof_enabled:1") && config["appendfsync"] == "everysec" {
		waited = true
		if err := connection.Do(ctx, c.B().Waitaof().Numlocal(1).Numreplicas(0).Timeout(0).Build()).Error(); err != nil {
			return true, err
		}
	}
	replicas := int64(strings.Count(info, ",state=online,"))
	if replicas == 0 {
		return waited, nil
	}
	// A replica that hangs must not stop training, so it gets only part of the time.
	patience := c.timeout / 2
	reached, err := connection.Do(ctx, c.B().Wait().Numreplicas(replicas).Timeout(max(patience.Milliseconds(), 1)).Build()).AsInt64()
	if err == nil && reached < replicas {
		slog.WarnContext(ctx, "valkey: a replica lags, and a failover to it could lose this commit",
			"store", c.location(), "replicas", replicas, "reached", reached, "waited", patience)
	}
	return true, err
}
