package protocol

import (
	"fmt"
	"slices"
)

// Agree returns once every rank is in a call that the same words describe. Each brings equally
// many bytes, and gets those of all in the order of the ranks.
//
// This is Bruck's all-gather. In each round a rank passes what it has to one twice as far
// away, and only after it has compared the words of the round before.
func (k *Call) Agree(words string, own []byte) ([]byte, error) {
	rank, size := k.c.e.Rank, k.c.e.Size
	k.collective = true
	words = clip(words)
	all := append(make([]byte, 0, size*len(own)), own...)
	for far := 1; far < size; far *= 2 {
		k.post((rank-far+size)%size, note{kind: round, staged: k.staged, text: words, data: all[:min(far, size-far)*len(own)]})
		n, err := k.take(k.c.rounds, (rank+far)%size)
		if err != nil {
			return nil, err
		}
		if n.text != words {
			return nil, fmt.Errorf("%w: rank %d calls %s, but rank %d calls %s", ErrMismatch, rank, words, n.from, n.text)
		}
		k.staged = k.staged || n.staged
		all = append(all, n.data...)
	}
	first := (size - rank) * len(own)
	return slices.Concat(all[first:], all[:first]), nil
}

// A Half is one direction of a call between pairs of ranks.
type Half struct {
	Peer  int    // negative if there is none
	Words string // for what travels
}

// with returns the words for what travels to or from a rank, which are empty if nothing does.
func (h Half) with(peer int) string {
	if h.Peer != peer {
		return ""
	}
	return clip(h.Words)
}

// Meet returns once the peers of both halves are in calls that mirror them.
func (k *Call) Meet(send, receive Half) error {
	for _, peer := range []int{send.Peer, receive.Peer} {
		if peer >= 0 && !slices.Contains(k.peers, peer) {
			k.peers = append(k.peers, peer)
			k.post(peer, note{kind: greeting, staged: k.staged, text: send.with(peer), data: []byte(receive.with(peer))})
		}
	}
	rank := k.c.e.Rank
	for _, peer := range k.peers {
		n, err := k.take(k.c.greetings, peer)
		if err != nil {
			return err
		}
		if n.text != receive.with(peer) || string(n.data) != send.with(peer) {
			return fmt.Errorf("%w: rank %d %s, but rank %d %s", ErrMismatch,
				rank, describe(send.with(peer), receive.with(peer), peer), peer, describe(n.text, string(n.data), rank))
		}
		if n.staged {
			k.stagers = append(k.stagers, peer)
		}
	}
	return nil
}

// describe says what a rank does with a peer.
func describe(sends, receives string, peer int) string {
	switch {
	case receives == "":
		return fmt.Sprintf("sends %s to rank %d", sends, peer)
	case sends == "":
		return fmt.Sprintf("receives %s from rank %d", receives, peer)
	default:
		return fmt.Sprintf("sends %s to rank %d and receives %s from it", sends, peer, receives)
	}
}

func (k *Call) post(to int, n note) {
	c := k.c
	c.e.mu.Lock()
	defer c.e.mu.Unlock()
	n.comm, n.collectives = c.id, c.collectives
	k.notes = append(k.notes, c.e.post(to, n))
}

func (k *Call) take(m mail, from int) (n *note, err error) {
	err = k.await(false, func() (bool, error) {
		n = m.take(from)
		return n != nil, nil
	})
	return n, err
}
