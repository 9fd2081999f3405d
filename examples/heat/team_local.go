//go:build !mpi

package main

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// runTeam runs member once for each strip, as goroutines that talk over channels.
func runTeam(ctx context.Context, strips int, member func(context.Context, team) error) error {
	inboxes := make([]inbox, strips)
	for i := range inboxes {
		inboxes[i] = inbox{make(chan []float64, 1), make(chan []float64, 1), make(chan []float64, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	for rank := range strips {
		group.Go(func() error { return member(ctx, localTeam{rank, inboxes}) })
	}
	return group.Wait()
}

type inbox struct{ fromAbove, fromBelow, result chan []float64 }

type localTeam struct {
	me      int
	inboxes []inbox
}

func (t localTeam) rank() int { return t.me }
func (t localTeam) size() int { return len(t.inboxes) }

func (t localTeam) exchange(ctx context.Context, top, bottom []float64) error {
	mine := t.inboxes[t.me]
	if t.me > 0 {
		if err := trade(ctx, top, t.inboxes[t.me-1].fromBelow, mine.fromAbove); err != nil {
			return err
		}
	}
	if t.me < t.size()-1 {
		return trade(ctx, bottom, t.inboxes[t.me+1].fromAbove, mine.fromBelow)
	}
	return nil
}

// trade sends a copy of row, and overwrites it with the answer.
func trade(ctx context.Context, row []float64, to chan<- []float64, from <-chan []float64) error {
	select {
	case to <- slices.Clone(row):
	case <-ctx.Done():
		return ctx.Err()
	}
	theirs, err := receive(ctx, from)
	copy(row, theirs)
	return err
}

func (t localTeam) gather(ctx context.Context, part []float64) (whole []float64, err error) {
	t.inboxes[t.me].result <- part
	if t.me > 0 {
		return nil, nil
	}
	for _, in := range t.inboxes {
		if part, err = receive(ctx, in.result); err != nil {
			return nil, err
		}
		whole = append(whole, part...)
	}
	return whole, nil
}

func receive(ctx context.Context, from <-chan []float64) ([]float64, error) {
	select {
	case row := <-from:
		return row, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
