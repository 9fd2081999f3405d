package valkey

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	width, err := store.CheckGet(keys, rows, found)
	if err != nil {
		return err
	}
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	clear(found)
	for first, round := 0, keysPerRound(width); first < len(keys); first += round {
		err := s.fetch(ctx, keys[first:min(first+round, len(keys))], func(i int, row []byte) error {
			i += first
			found[i] = true
			return store.CopyRow(rows[i*width:][:width], keys[i], row)
		})
		if err != nil {
			return s.failRead(ctx, err)
		}
	}
	return nil
}

// failRead is fail for a read, which leaves the store usable if the only
// trouble is the caller's.
func (s *Store) failRead(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, store.ErrMismatch) {
		return err
	}
	return s.fail(ctx, err)
}

// fetch calls deliver, perhaps concurrently, with the position and row of each
// key that the store holds. It asks a pending hash only for the keys that may
// be there, and then the committed hash for those that were not.
func (s *Store) fetch(ctx context.Context, keys []int64, deliver func(i int, row []byte) error) error {
	const committed, pending, done = 0, 1, -1
	// Where to ask for each key next: twice its partition, plus one of the above.
	next := s.partitionsOf(keys)
	encoded := make([]byte, 0, len(keys)*keySize)
	for i, key := range keys {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(key))
		if next[i] *= 2; s.dirty.mayHold(key) {
			next[i] += pending
		}
	}
	fields := fields(valkey.BinaryString(encoded))

	for {
		wanted := groupPositions(next, 2*len(s.partitions))
		if len(wanted.positions) == 0 {
			return nil
		}
		var reads []read
		for hash := range 2 * len(s.partitions) {
			for positions := range slices.Chunk(wanted.group(hash), requestKeys) {
				reads = append(reads, s.newRead(hash/2, hash%2 == pending, positions))
			}
		}
		receive := func(r *read, i int, value *valkey.ValkeyMessage) error {
			if value.IsNil() && r.pending {
				next[i] += committed - pending
				return nil
			}
			if next[i] = done; value.IsNil() {
				return nil
			}
			sealed, _ := value.ToString() // anything else fails the checksum
			row, ok := unseal(fields.at(i), sealed)
			if !ok {
				return s.client.errorf(store.ErrCorrupt, "row %d in %s fails its checksum", keys[i], r.hash)
			}
			return deliver(i, row)
		}
		if err := inLanes(len(reads), len(wanted.positions), func(first, end int) error {
			return s.run(ctx, reads[first:end], fields, receive)
		}); err != nil {
			return err
		}
	}
}

// fields is the keys of a batch as the hashes name them, end to end.
type fields string

func (f fields) at(i int) string { return string(f[i*keySize:][:keySize]) }

// read is one request: some rows of a hash, and its stamp.
type read struct {
	hash      string
	pending   bool
	stamp     int64 // that the hash has acknowledged
	positions []int // in the batch
}

func (s *Store) newRead(p int, pending bool, positions []int) read {
	if pending {
		return read{s.partitions[p].pending, true, s.partitions[p].writes.Load(), positions}
	}
	return read{s.partitions[p].rows, false, s.last.Load().Commit, positions}
}

// run sends the reads, checks the stamp in each reply, and passes on its values.
func (s *Store) run(ctx context.Context, reads []read, fields fields, receive func(r *read, i int, value *valkey.ValkeyMessage) error) error {
	replies, err := s.client.pipeline(ctx, func() valkey.Commands {
		commands := make(valkey.Commands, len(reads))
		for n, r := range reads {
			stamp := commitStamp
			if r.pending {
				stamp = writesStamp
			}
			command := s.client.B().Hmget().Key(r.hash).Field(stamp)
			for _, i := range r.positions {
				command = command.Field(fields.at(i))
			}
			commands[n] = command.Build()
		}
		return commands
	})
	if err != nil {
		return err
	}
	for n, reply := range replies {
		r := &reads[n]
		values, err := reply.ToArray()
		if err != nil || len(values) != 1+len(r.positions) {
			return s.client.malformed()
		}
		if !r.accepts(&values[0]) {
			return s.client.errorf(store.ErrUnavailable, "%w", errLost)
		}
		for k, i := range r.positions {
			if err := receive(r, i, &values[1+k]); err != nil {
				return err
			}
		}
	}
	return nil
}

// accepts reports whether a hash with this stamp has lost nothing. A pending
// hash does not exist before its first write, and may be ahead by a Set in progress.
func (r *read) accepts(reply *valkey.ValkeyMessage) bool {
	stamp, err := reply.AsInt64()
	if r.pending {
		return stamp >= r.stamp
	}
	return err == nil && stamp == r.stamp
}
