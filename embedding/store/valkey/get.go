package valkey

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// A batch goes out in rounds, each one pipeline under one time-out, and a round
// in requests, each short enough not to hold up a server's other clients.
const (
	roundKeys   = 16384
	roundBytes  = 16 << 20
	requestKeys = 500
)

func keysPerRound(width int) int { return min(max(roundBytes/max(width, 1), 1), roundKeys) }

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

// fetch calls deliver with the position and row of each key that the store
// holds. A key is looked for among the pending rows only if it may be there.
func (s *Store) fetch(ctx context.Context, keys []int64, deliver func(i int, row []byte) error) error {
	encoded := make([]byte, 0, len(keys)*keySize)
	wanted := make([]int, 0, len(keys))
	for i, key := range keys {
		if encoded = binary.BigEndian.AppendUint64(encoded, uint64(key)); key >= 0 {
			wanted = append(wanted, i)
		}
	}
	fields := valkey.BinaryString(encoded)

	for tryPending := true; len(wanted) > 0; tryPending = false {
		reads := s.plan(keys, fields, wanted, tryPending)
		wanted = wanted[:0]
		err := s.run(ctx, reads, func(r *read, n int, value *valkey.ValkeyMessage) error {
			i := r.positions[n]
			if value.IsNil() {
				if r.pending {
					wanted = append(wanted, i)
				}
				return nil
			}
			sealed, _ := value.ToString() // anything else fails the checksum
			row, ok := unseal(r.fields[n], sealed)
			if !ok {
				return s.client.errorf(store.ErrCorrupt, "row %d in %s fails its checksum", keys[i], r.hash)
			}
			return deliver(i, row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// read is one request: some rows of a hash, and its stamp.
type read struct {
	hash      string
	pending   bool
	stamp     int64 // that the hash has acknowledged
	fields    []string
	positions []int // of the fields' keys in the batch
}

func (s *Store) newRead(p int, pending bool) read {
	if pending {
		return read{hash: s.partitions[p].pending, pending: true, stamp: s.partitions[p].writes.Load()}
	}
	return read{hash: s.partitions[p].rows, stamp: s.last.Load().Commit}
}

// plan groups the keys at the wanted positions into reads.
func (s *Store) plan(keys []int64, fields string, wanted []int, tryPending bool) (reads []read) {
	filling := make([]int, 2*len(s.partitions)) // by hash: 1 + the index of its last read
	room := min(requestKeys, len(wanted)/len(s.partitions)*5/4+4)
	for _, i := range wanted {
		p, pending := partitionOf(keys[i], len(s.partitions)), tryPending && s.dirty.mayHold(keys[i])
		hash := 2 * p
		if pending {
			hash++
		}
		if filling[hash] == 0 || len(reads[filling[hash]-1].fields) == requestKeys {
			r := s.newRead(p, pending)
			r.fields, r.positions = make([]string, 0, room), make([]int, 0, room)
			reads = append(reads, r)
			filling[hash] = len(reads)
		}
		r := &reads[filling[hash]-1]
		r.fields, r.positions = append(r.fields, fields[i*keySize:][:keySize]), append(r.positions, i)
	}
	return reads
}

// run sends the reads, checks the stamp in each reply, and passes on its values.
func (s *Store) run(ctx context.Context, reads []read, each func(r *read, n int, value *valkey.ValkeyMessage) error) error {
	replies, err := s.client.pipeline(ctx, func() valkey.Commands {
		commands := make(valkey.Commands, len(reads))
		for i, r := range reads {
			stamp := commitStamp
			if r.pending {
				stamp = writesStamp
			}
			commands[i] = s.client.B().Hmget().Key(r.hash).Field(stamp).Field(r.fields...).Build()
		}
		return commands
	})
	if err != nil {
		return err
	}
	for i := range reads {
		r := &reads[i]
		values, err := replies[i].ToArray()
		if err != nil || len(values) != 1+len(r.fields) {
			return s.client.malformed()
		}
		if !r.accepts(&values[0]) {
			return s.client.errorf(store.ErrUnavailable, "%w", errLost)
		}
		for n := range r.fields {
			if err := each(r, n, &values[1+n]); err != nil {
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
