package valkey

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/valkey-io/valkey-go"
	"golang.org/x/sync/semaphore"
)

// presence tells other processes what this one is doing, by its subscriptions,
// which end when it does. It subscribes on every node, replicas too, and asks
// every node. So the answer does not depend on who has which slot, and holds as
// long as the two processes share any one node.
type presence struct {
	client *client

	turn     *semaphore.Weighted // held to use the fields below
	channels map[string]int      // how often each has been joined
	links    map[string]*link    // by address
	silent   map[string]bool     // nodes that timed out, and are not worth that wait again
}

// A link is a connection to one node, subscribed to all the channels.
type link struct {
	valkey.DedicatedClient
	id     string // of the node in its cluster
	broken <-chan error
}

func newPresence(c *client) *presence {
	return &presence{c, semaphore.NewWeighted(1), map[string]int{}, map[string]*link{}, map[string]bool{}}
}

// exclusively calls do in its turn, with the broken links gone.
func (p *presence) exclusively(ctx context.Context, do func() error) error {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.turn.Release(1)
	for address, l := range p.links {
		select {
		case <-l.broken:
			l.Close()
			delete(p.links, address)
		default:
		}
	}
	return do()
}

// join subscribes to a channel until a matching call of leave.
func (p *presence) join(ctx context.Context, channel string) error {
	return p.exclusively(ctx, func() error {
		err := p.everywhere(ctx, func(ctx context.Context, l *link) error {
			return l.Do(ctx, l.B().Subscribe().Channel(channel).Build()).Error()
		})
		p.channels[channel]++
		if err != nil {
			go p.leave(channel) // some nodes may have it, and the caller cannot wait
		}
		return err
	})
}

func (p *presence) leave(channel string) {
	_ = p.exclusively(context.Background(), func() error { p.unsubscribe(channel); return nil }) // cannot fail
}

// unsubscribe undoes one join. It closes a link that does not answer, which ends
// the subscription too.
func (p *presence) unsubscribe(channel string) {
	if p.channels[channel]--; p.channels[channel] > 0 {
		return
	}
	delete(p.channels, channel)
	_ = p.visit(context.Background(), nil, func(ctx context.Context, l *link) error {
		return l.Do(ctx, l.B().Unsubscribe().Channel(channel).Build()).Error()
	})
}

// subscribed reports for each channel whether any process has joined it.
func (p *presence) subscribed(ctx context.Context, channels ...string) ([]bool, error) {
	found := make([]bool, len(channels))
	var mu sync.Mutex
	err := p.exclusively(ctx, func() error {
		for i, channel := range channels {
			found[i] = p.channels[channel] > 0
		}
		return p.everywhere(ctx, func(ctx context.Context, l *link) error {
			counts, err := l.Do(ctx, l.B().PubsubNumsub().Channel(channels...).Build()).AsIntMap()
			mu.Lock()
			defer mu.Unlock()
			for i, channel := range channels {
				found[i] = found[i] || counts[channel] > 0
			}
			return err
		})
	})
	return found, err
}

// revive subscribes again if every link is known to be broken.
func (p *presence) revive(ctx context.Context) error {
	return p.exclusively(ctx, func() error {
		if len(p.links) > 0 {
			return nil
		}
		return p.everywhere(ctx, nil)
	})
}

// nodes returns the nodes by their ids, having looked again if any of those that
// are wanted is not among them.
func (p *presence) nodes(ctx context.Context, wanted []string) (map[string]valkey.Client, error) {
	nodes := map[string]valkey.Client{}
	err := p.exclusively(ctx, func() (err error) {
		for again := true; ; again = false {
			current := p.client.Nodes()
			for address, l := range p.links {
				nodes[l.id] = current[address]
			}
			if !again || err != nil || !slices.ContainsFunc(wanted, func(id string) bool { return nodes[id] == nil }) {
				return err
			}
			clear(p.silent)
			err = p.everywhere(ctx, nil)
		}
	})
	return nodes, err
}

func (p *presence) end() {
	_ = p.exclusively(context.Background(), func() error { // cannot fail
		for _, l := range p.links {
			l.Close()
		}
		clear(p.links)
		return nil
	})
}

// everywhere links to the nodes that have no link, and makes a request, if not
// nil, of each. It fails only if none answers.
func (p *presence) everywhere(ctx context.Context, request func(context.Context, *link) error) error {
	return p.client.retry(ctx, func(context.Context) error {
		if len(p.links) == 0 {
			clear(p.silent)
		}
		nodes := p.client.Nodes()
		maps.DeleteFunc(nodes, func(address string, _ valkey.Client) bool { return p.links[address] != nil || p.silent[address] })
		return p.visit(ctx, nodes, request)
	})
}

// visit links to the given nodes, and makes a request on all links at once. It
// drops those that fail, unless that is because the caller has given up.
func (p *presence) visit(caller context.Context, nodes map[string]valkey.Client, request func(context.Context, *link) error) error {
	ctx, cancel := context.WithTimeout(caller, p.client.timeout)
	defer cancel()
	type outcome struct {
		address string
		link    *link
		err     error
	}
	outcomes := make(chan outcome)
	ask := func(address string, l *link, err error) {
		if err == nil && request != nil {
			err = request(ctx, l)
		}
		outcomes <- outcome{address, l, err}
	}
	for address, l := range p.links {
		go ask(address, l, nil)
	}
	channels := slices.Collect(maps.Keys(p.channels))
	for address, node := range nodes {
		go func() {
			l, err := p.dial(ctx, node, channels)
			ask(address, l, err)
		}()
	}
	failure, answered := errMoved, false
	for range len(p.links) + len(nodes) {
		o := <-outcomes
		if o.err == nil {
			p.links[o.address], answered = o.link, true
			continue
		}
		failure = o.err
		if p.links[o.address] != nil && caller.Err() != nil {
			continue
		}
		if o.link != nil {
			o.link.Close()
		}
		delete(p.links, o.address)
		p.silent[o.address] = isTimeout(o.err) && caller.Err() == nil
	}
	if answered || caller.Err() != nil {
		return caller.Err()
	}
	return failure
}

// dial returns a link, which the caller must close even after an error, or nil.
func (p *presence) dial(ctx context.Context, node valkey.Client, channels []string) (*link, error) {
	connection, _, err := dedicate(ctx, node) // Close releases it too
	if err != nil {
		return nil, err
	}
	l := &link{DedicatedClient: connection, broken: connection.SetPubSubHooks(valkey.PubSubHooks{OnMessage: func(valkey.PubSubMessage) {}})}
	if p.client.isCluster() {
		l.id, err = l.Do(ctx, l.B().ClusterMyid().Build()).ToString()
	}
	if err == nil && len(channels) > 0 {
		err = l.Do(ctx, l.B().Subscribe().Channel(channels...).Build()).Error()
	}
	return l, err
}
