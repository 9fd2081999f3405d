package valkey

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/valkey-io/valkey-go"
)

// scanKeys is how many keys one pass of a Scan puts in order.
const scanKeys = 4 << 20

// Scan implements [store.Store]. Hashes have no order, so it asks for every key
// in the range if those are fewer than the rows in the store. Otherwise it lists
// the store's keys, and does that again for each four million rows that it visits.
func (s *Store) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return s.scan(ctx, first, last, scanKeys, visit)
}

func (s *Store) scan(ctx context.Context, first, last int64, pass int, visit func(key int64, row []byte) error) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	if first = max(first, 0); first > last {
		return nil
	}
	size, err := s.size(ctx)
	if err != nil {
		return s.failRead(ctx, err)
	}
	candidates := s.smallestKeys
	if last-first < size {
		candidates = everyKey
	}
	for {
		keys, err := candidates(ctx, first, last, pass)
		if err != nil {
			return s.failRead(ctx, err)
		}
		if err := s.visitRows(ctx, keys, visit); err != nil {
			return err
		}
		if len(keys) < pass || keys[pass-1] == last {
			return nil
		}
		first = keys[pass-1] + 1
	}
}

// size returns roughly how many rows the store has.
func (s *Store) size(ctx context.Context) (size int64, err error) {
	replies, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
		for p := range s.partitions {
			commands = append(commands,
				s.client.B().Hlen().Key(s.partitions[p].rows).Build(),
				s.client.B().Hlen().Key(s.partitions[p].pending).Build())
		}
		return commands
	})
	for _, reply := range replies {
		n, _ := reply.AsInt64() // the estimate only chooses a method
		size += n
	}
	return size, err
}

// everyKey returns the first limit numbers from first to last.
func everyKey(_ context.Context, first, last int64, limit int) ([]int64, error) {
	keys := make([]int64, min(last-first+1, int64(limit)))
	for i := range keys {
		keys[i] = first + int64(i)
	}
	return keys, nil
}

// smallestKeys returns, in order, the first limit stored keys from first to last.
func (s *Store) smallestKeys(ctx context.Context, first, last int64, limit int) (keys []int64, err error) {
	trim := func() {
		slices.Sort(keys)
		if keys = slices.Compact(keys); len(keys) >= limit {
			keys, last = keys[:limit], keys[limit-1]
		}
	}
	note := func(key int64) {
		if first <= key && key <= last {
			if keys = append(keys, key); len(keys) == 2*limit {
				trim()
			}
		}
	}
	for p := range s.partitions {
		for _, hash := range []string{s.partitions[p].rows, s.partitions[p].pending} {
			if err := s.list(ctx, hash, note); err != nil {
				return nil, err
			}
		}
	}
	trim()
	return keys, s.checkStamps(ctx)
}

// list calls note at least once with each key in a hash.
func (s *Store) list(ctx context.Context, hash string, note func(key int64)) error {
	for cursor := uint64(0); ; {
		sent := 0
		reply, err := s.client.do(ctx, func() valkey.Completed {
			if sent++; sent > 1 {
				cursor = 0 // the old one would mean nothing to a restarted server
			}
			return s.client.B().Hscan().Key(hash).Cursor(cursor).Count(roundKeys / 4).Novalues().Build()
		})
		if err != nil {
			return err
		}
		page, err := reply.AsScanEntry()
		if err != nil {
			return s.client.malformed()
		}
		for _, field := range page.Elements {
			if len(field) == keySize {
				note(int64(binary.BigEndian.Uint64(view(field))))
			}
		}
		if cursor = page.Cursor; cursor == 0 {
			return nil
		}
	}
}

func (s *Store) visitRows(ctx context.Context, keys []int64, visit func(key int64, row []byte) error) error {
	var buffer []byte
	for round := range slices.Chunk(keys, laneKeys) {
		rows := make([][]byte, len(round))
		if err := s.fetch(ctx, round, func(i int, row []byte) error { rows[i] = row; return nil }); err != nil {
			return s.failRead(ctx, err)
		}
		for i, key := range round {
			if rows[i] == nil {
				continue
			}
			buffer = append(buffer[:0], rows[i]...)
			if err := visit(key, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}
