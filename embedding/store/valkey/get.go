package valkey

import (
	"context"
	"slices"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	return s.get(ctx, batchOf(keys), rows, found)
}

// GetRows implements [store.Database].
func (s *Store) GetRows(ctx context.Context, keys []store.Key, rows []byte, found []bool) error {
	return s.get(ctx, batch{keys: keys}, rows, found)
}

func (s *Store) get(ctx context.Context, b batch, rows []byte, found []bool) error {
	width, err := store.CheckGetRows(b.keys, rows, found)
	if err != nil {
		return err
	}
	s.reads.RLock()
	defer s.reads.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	clear(found)
	for first, round := 0, s.client.keysPerRound(width); first < len(b.keys); first += round {
		err := s.fetch(ctx, b.slice(first, round), func(i int, row []byte) error {
			i += first
			found[i] = true
			return store.CopyRow(rows[i*width:][:width], b.keys[i].ID, row)
		})
		if err != nil {
			return s.failRead(ctx, err)
		}
	}
	return nil
}

// fetch calls receive, perhaps concurrently, with the position and row of each
// key that the store holds. The row may be kept, but not changed.
func (s *Store) fetch(ctx context.Context, b batch, receive func(i int, row []byte) error) error {
	f := &fetching{client: s.client, view: s.view, keys: b.keys, route: s.view.route(b), receive: receive}
	f.encoded = make([]byte, 0, len(b.keys)*keySize)
	for _, key := range b.keys {
		f.encoded = appendKey(f.encoded, key)
	}
	if s.view.dirty == nil {
		return s.fetchCommit(ctx, f)
	}
	return s.fetchLatest(ctx, f)
}

// fetchLatest is fetch in the writer's view. It asks a pending hash only for the
// keys that may be there, and then the committed hash for those that were not. It
// believes that a hash lacks a row only if the hash has its full length.
func (s *Store) fetchLatest(ctx context.Context, f *fetching) error {
	var lacking []probe
	for reads := f.reads(true); len(reads) > 0; {
		err := f.run(ctx, reads, func(r *read) valkey.Completed {
			if r.fromPending {
				r.writes = r.segment.writes.Load()
				return f.hmget(r.pending, markerField(r.writes), r.positions)
			}
			return f.hmget(r.rows, stampField, r.positions)
		}, func(r *read, values []valkey.ValkeyMessage) (err error) {
			hash, whole := r.pending, marks(text(&values[0]), r.writes)
			if !r.fromPending {
				hash, whole = r.rows, parseStamp(text(&values[0])).at(f.view.commit)
			}
			if !whole {
				return s.client.lost()
			}
			r.positions, err = f.deliver(hash, r.positions, values[1:])
			return err
		})
		if err != nil {
			return err
		}
		var again []read
		for _, r := range reads {
			switch {
			case len(r.positions) == 0:
			case !r.fromPending:
				lacking = append(lacking, s.rowsProbe(r.segment))
			case r.New:
				lacking = append(lacking, s.pendingProbe(r.segment))
			default:
				lacking = append(lacking, s.pendingProbe(r.segment))
				again = append(again, read{segment: r.segment, positions: r.positions})
			}
		}
		reads = again
	}
	return s.check(ctx, lacking)
}

// fetching is the state of one fetch.
type fetching struct {
	client  *client
	view    *view
	keys    []store.Key
	encoded []byte // the keys, end to end
	route   []int
	receive func(i int, row []byte) error
}

// read is one request for some rows of a segment.
type read struct {
	*segment
	positions   []int // in the batch
	fromPending bool
	writes      int64 // that the pending hash had acknowledged before
}

func (f *fetching) field(i int) []byte { return fieldOf(f.encoded[i*keySize:]) }

// reads returns a first request for each key: of the pending hash if the view is
// the writer's and the key may be there, and otherwise of the committed one.
func (f *fetching) reads(latest bool) (reads []read) {
	hashes := f.route // twice the segment, plus 1 for its pending hash
	for i, key := range f.keys {
		if hashes[i] *= 2; latest && hashes[i] >= 0 && f.view.dirty.mayHold(key) {
			hashes[i]++
		}
	}
	wanted := groupPositions(hashes, 2*len(f.view.segments))
	for hash := range 2 * len(f.view.segments) {
		seg, fromPending := f.view.segments[hash/2], hash%2 == 1
		if latest && seg.New && !fromPending {
			continue // it has no committed rows
		}
		for positions := range slices.Chunk(wanted.group(hash), requestKeys) {
			reads = append(reads, read{segment: seg, positions: positions, fromPending: fromPending})
		}
	}
	return reads
}

// hmget asks a hash for one field and then for the rows at positions.
func (f *fetching) hmget(hash, first string, positions []int) valkey.Completed {
	command := f.client.B().Hmget().Key(hash).Field(first)
	for _, i := range positions {
		command = command.Field(valkey.BinaryString(f.field(i)))
	}
	return command.Build()
}

// run sends a command for each read, and passes on the values in its reply: one
// that is no row, and then one for each position.
func (f *fetching) run(ctx context.Context, reads []read, build func(*read) valkey.Completed, take func(*read, []valkey.ValkeyMessage) error) error {
	keys := 0
	for _, r := range reads {
		keys += len(r.positions)
	}
	return inLanes(len(reads), keys, func(first, end int) error {
		replies, err := f.client.pipeline(ctx, func() valkey.Commands {
			commands := make(valkey.Commands, end-first)
			for n := range commands {
				commands[n] = build(&reads[first+n])
			}
			return commands
		})
		if err != nil {
			return err
		}
		for n, reply := range replies {
			values, err := reply.ToArray()
			if err != nil || len(values) != 1+len(reads[first+n].positions) {
				return f.client.malformed()
			}
			if err := take(&reads[first+n], values); err != nil {
				return err
			}
		}
		return nil
	})
}

// deliver passes on the rows among values, and returns the positions that have
// neither a row nor a tombstone.
func (f *fetching) deliver(hash string, positions []int, values []valkey.ValkeyMessage) (lacking []int, err error) {
	for n, i := range positions {
		if values[n].IsNil() {
			lacking = append(lacking, i)
			continue
		}
		row, ok := unseal(f.field(i), text(&values[n]))
		if !ok {
			return nil, f.client.errorf(store.ErrCorrupt, "row %v in %s fails its checksum", f.keys[i], hash)
		}
		if len(row) > 0 {
			if err := f.receive(i, row); err != nil {
				return nil, err
			}
		}
	}
	return lacking, nil
}

// text returns a value as a string, which is empty if it is none.
func text(value *valkey.ValkeyMessage) string {
	s, _ := value.ToString()
	return s
}
