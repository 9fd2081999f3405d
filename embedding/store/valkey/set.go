package valkey

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// Set implements [store.Store].
func (s *Store) Set(ctx context.Context, keys []int64, rows []byte) error {
	width, err := store.CheckSet(keys, rows)
	if err != nil {
		return err
	}
	s.calls.RLock()
	defer s.calls.RUnlock()
	s.setting.Lock()
	defer s.setting.Unlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	for round := range slices.Chunk(keys, keysPerRound(width)) {
		if err := s.write(ctx, round, rows, width); err != nil {
			return s.fail(ctx, err)
		}
		rows = rows[len(round)*width:]
	}
	return nil
}

// write sends each partition its rows, in the caller's order, and then its stamp.
func (s *Store) write(ctx context.Context, keys []int64, rows []byte, width int) error {
	for _, key := range keys {
		s.dirty.add(key)
	}
	batch := groupPositions(s.partitionsOf(keys), len(s.partitions))
	size := keySize + width + checksumSize
	s.sealed = slices.Grow(s.sealed[:0], len(batch.positions)*size)

	var retried atomic.Bool
	err := inLanes(len(s.partitions), len(batch.positions), func(first, end int) error {
		// Each lane fills its own part of the buffer, a partition at a time.
		lane := s.sealed[batch.starts[first]*size : batch.starts[first]*size]
		entries := make([][]byte, end)
		for p := first; p < end; p++ {
			start := len(lane)
			for _, i := range batch.group(p) {
				lane = appendSealed(lane, keys[i], rows[i*width:][:width])
			}
			entries[p] = lane[start:]
		}
		sent := false
		_, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
			if sent {
				retried.Store(true)
			}
			sent = true
			for p := first; p < end; p++ {
				commands = s.appendWrite(commands, &s.partitions[p], entries[p], size)
			}
			return commands
		})
		return err
	})
	if err != nil {
		return err
	}
	for p := range s.partitions {
		if len(batch.group(p)) > 0 {
			s.partitions[p].writes.Add(1)
		}
	}
	if retried.Load() {
		s.sealed = nil // a broken connection may still be reading it
	}
	return nil
}

// appendWrite appends the commands that store entries, each of the given size.
func (s *Store) appendWrite(commands valkey.Commands, p *partition, entries []byte, size int) valkey.Commands {
	if len(entries) == 0 {
		return commands
	}
	for request := range slices.Chunk(entries, requestKeys*size) {
		command := s.client.B().Hset().Key(p.pending).FieldValue()
		for entry := range slices.Chunk(request, size) {
			command = command.FieldValue(valkey.BinaryString(entry[:keySize]), valkey.BinaryString(entry[keySize:]))
		}
		commands = append(commands, command.Build())
	}
	return append(commands, s.client.eval(stampScript, []string{p.pending}, itoa(p.writes.Load()+1)))
}
