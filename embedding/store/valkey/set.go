package valkey

import (
	"context"
	"slices"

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
	size := keySize + width + checksumSize
	sealed := slices.Grow(s.sealed[:0], len(keys)*size)
	s.sealed = nil // the client may still be reading it after an error
	entries := make([][]string, len(s.partitions))
	for i, key := range keys {
		if key < 0 {
			continue
		}
		s.dirty.add(key)
		sealed = appendSealed(sealed, key, rows[i*width:][:width])
		p := partitionOf(key, len(entries))
		if entries[p] == nil {
			entries[p] = make([]string, 0, len(keys)/len(entries)*5/4+4)
		}
		entries[p] = append(entries[p], valkey.BinaryString(sealed[len(sealed)-size:]))
	}

	sent := 0
	_, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
		sent++
		for p := range entries {
			commands = s.appendWrite(commands, &s.partitions[p], entries[p])
		}
		return commands
	})
	if err != nil {
		return err
	}
	for p := range entries {
		if entries[p] != nil {
			s.partitions[p].writes.Add(1)
		}
	}
	if sent == 1 {
		s.sealed = sealed
	}
	return nil
}

func (s *Store) appendWrite(commands valkey.Commands, p *partition, entries []string) valkey.Commands {
	if len(entries) == 0 {
		return commands
	}
	for request := range slices.Chunk(entries, requestKeys) {
		command := s.client.B().Hset().Key(p.pending).FieldValue()
		for _, entry := range request {
			command = command.FieldValue(entry[:keySize], entry[keySize:])
		}
		commands = append(commands, command.Build())
	}
	return append(commands, s.client.eval(stampScript, []string{p.pending}, itoa(p.writes.Load()+1)))
}
