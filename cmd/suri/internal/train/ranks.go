package train

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/kernels"
)

// Share returns, at every rank, the ratings and the number that rank 0 gives. Ids and notes stay behind.
func Share(ctx context.Context, a acc.Accelerator, c *comm.Comm, set *ratings.Set, number int) (*ratings.Set, int, error) {
	set = cmp.Or(set, new(ratings.Set))
	numbers, err := broadcast(ctx, a, c, []int{set.Users, set.Items, number})
	if err != nil {
		return nil, 0, err
	}
	rows, err := broadcast(ctx, a, c, set.Rows)
	return &ratings.Set{Rows: rows, Users: numbers[0], Items: numbers[1]}, numbers[2], err
}

// broadcast returns the values of rank 0.
func broadcast[T any](ctx context.Context, a acc.Accelerator, c *comm.Comm, values []T) ([]T, error) {
	const piece = 1 << 20 // bounds the memory on the device
	s, err := a.NewStream()
	if err != nil {
		return nil, err
	}
	defer s.Close()
	n, length := []int{len(values)}, acc.AllocOn[int](s, 1)
	defer length.Free()
	acc.Upload(s, length, n)
	comm.Broadcast(s, c, length, 0)
	acc.Download(s, n, length)
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	if c.Rank() > 0 {
		values = make([]T, n[0])
	}
	onDevice := acc.AllocOn[T](s, min(n[0], piece))
	defer onDevice.Free()
	for part := range slices.Chunk(values, piece) {
		b := onDevice.Slice(0, len(part))
		if c.Rank() == 0 {
			acc.Upload(s, b, part)
		}
		if comm.Broadcast(s, c, b, 0); c.Rank() > 0 {
			acc.Download(s, part, b)
		}
	}
	return values, s.Sync(ctx)
}

// resumeTogether is resume by rank 0, whose store has the commit, for all ranks.
func resumeTogether(ctx context.Context, a acc.Accelerator, cfg Config, set *ratings.Set) (p progress, err error) {
	if cfg.Ranks == nil || cfg.Ranks.Rank() == 0 {
		if p, err = resume(cfg, set); err != nil || cfg.Ranks == nil {
			return p, err
		}
	}
	value, err := broadcast(ctx, a, cfg.Ranks, p.encode())
	if err == nil {
		err = json.Unmarshal(value, &p)
	}
	return p, err
}

// share returns this rank's run of the examples from lo to hi. The runs lie end to end in the order of
// the ranks, so the tables add their gradients as they would for one process.
func (m *model) share(lo, hi int) (first, end int) {
	if m.ranks == nil {
		return lo, hi
	}
	rank, size := m.ranks.Rank(), m.ranks.Size()
	return lo + (hi-lo)*rank/size, lo + (hi-lo)*(rank+1)/size
}

// stats returns the tables' counters. Those that a run reports are totals over all ranks.
func (m *model) stats(ctx context.Context) (embedding.Stats, error) {
	s, err := m.tables.Stats(ctx)
	if err != nil || m.ranks == nil {
		return s, err
	}
	counters := []*int64{&s.L1.Lookups, &s.L1.Hits, &s.L1.Evictions, &s.L2.Lookups, &s.L2.Hits, &s.L2.Evictions, &s.Store.Reads, &s.Store.Writes, &s.NonFiniteRows}
	totals, onDevice := make([]int64, len(counters)), acc.AllocOn[int64](m.s, len(counters))
	defer onDevice.Free()
	for i, n := range counters {
		totals[i] = *n
	}
	acc.Upload(m.s, onDevice, totals)
	comm.AllReduce(m.s, m.ranks, onDevice, onDevice, kernels.Sum)
	acc.Download(m.s, totals, onDevice)
	if err := m.s.Sync(ctx); err != nil {
		return s, err
	}
	for i, n := range counters {
		*n = totals[i]
	}
	return s, nil
}
