package protocol

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/completion"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// A Call is one call on a communicator, which its stream has reached. It begins
// with Agree or Meet, and may then Move data.
type Call struct {
	At []driver.Address // of the regions that it was enqueued with

	c     *Comm
	ctx   context.Context
	port  engine.Port
	stage driver.Address // zero if this rank stages nothing

	collective bool
	peers      []int                // of a call that is not
	staged     bool                 // this rank stages or, in a collective call, any does
	stagers    []int                // the peers that do
	notes      []transport.Transfer // that it has posted
}

// Enqueue has s run a call after c's earlier ones. If s fails first, or run does, so does c.
func (c *Comm) Enqueue(s stream.Stream, name string, run func(*Call) error, regions ...engine.Region) {
	q := &c.queue
	q.Lock()
	defer q.Unlock()
	if q.closed {
		s.Fail(fmt.Errorf("%s: %w", name, errClosed))
		return
	}
	inner := engine.StreamOf(s)
	stage, err := c.stageFor(inner.Device(), regions)
	if err != nil {
		s.Fail(fmt.Errorf("%s: pinned memory for staging: %w", name, err))
	}
	if q.last != nil && q.stream != s {
		s.Wait(q.last)
	}
	inner.Lend(name, append(regions, stage), func(ctx context.Context, port engine.Port, at []driver.Address) error {
		k := &Call{At: at, c: c, ctx: ctx, port: port, stage: at[len(regions)]}
		k.staged = k.stage.Host != nil
		if err := k.perform(run); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})

	// A stream that fails skips the call, and only an event tells of that.
	end := s.Record()
	q.stream, q.last = s, end
	completion.Of(end).Watch(func() {
		if err := end.Err(); err != nil {
			go c.Fail(err)
		}
	})
}

func (k *Call) perform(run func(*Call) error) (err error) {
	c := k.c
	c.turn.Lock()
	defer c.turn.Unlock()
	c.e.mu.Lock()
	err = c.err
	c.running = err == nil
	c.e.mu.Unlock()
	if err != nil {
		return err
	}

	err = stream.ErrPanic
	defer func() { k.conclude(err) }()
	if c.e.Device {
		err = k.port.Native(func() error { return run(k) })
	} else {
		err = run(k)
	}
	if err != nil {
		return err
	}
	// Nobody might be there later to move a note on.
	return k.await(true, func() (bool, error) {
		k.notes = slices.DeleteFunc(k.notes, c.e.settled)
		return len(k.notes) == 0, nil
	})
}

func (k *Call) conclude(err error) {
	c := k.c
	c.e.mu.Lock()
	defer c.e.mu.Unlock()
	c.running = false
	if err == nil {
		if k.collective {
			c.collectives++
		}
		for _, peer := range k.peers {
			c.meetings[peer]++
		}
	}
	if err = cmp.Or(c.err, err); err != nil {
		c.halt(err)
	}
}

// await returns once ready, which it calls with e.mu held, says so, or the call cannot succeed.
func (k *Call) await(moving bool, ready func() (bool, error)) (err error) {
	w := wait{moving, [...]<-chan struct{}{k.ctx.Done(), k.c.halted}}
	broken := k.c.e.await(w, func() (done bool) {
		if done, err = ready(); !done && err == nil {
			err = k.doomed()
		}
		return done || err != nil
	})
	return cmp.Or(err, broken)
}

// doomed returns the reason, if there is one, why waiting is of no use. The caller holds e.mu.
func (k *Call) doomed() error {
	c := k.c
	if err := cmp.Or(c.err, context.Cause(k.ctx)); err != nil {
		return err
	}
	for _, peer := range k.peers {
		if n := c.stops[peer]; n != nil && n.meetings <= c.meetings[peer] {
			return peerError{n}
		}
	}
	if !k.collective {
		return nil
	}
	for from, notes := range c.greetings {
		if n := notes[0]; n.collectives == c.collectives {
			return fmt.Errorf("%w: rank %d is in a call of all ranks, but rank %d %s",
				ErrMismatch, c.e.Rank, from, describe(n.text, string(n.data), c.e.Rank))
		}
	}
	if n := c.horizon; n != nil && n.collectives <= c.collectives {
		return peerError{n}
	}
	return nil
}

// Copy copies size bytes within this rank.
func (k *Call) Copy(dst, src driver.Address, size int) error {
	copying := k.port.Copy(dst, src, size)
	return copying.Wait()
}
