package valkey

import (
	"context"
	"errors"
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
	return s.set(ctx, batchOf(keys), rows, width)
}

// SetRows implements [store.Database].
func (s *Store) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	width, err := store.CheckSetRows(keys, rows)
	if err != nil {
		return err
	}
	return s.set(ctx, batch{keys: keys}, rows, width)
}

// DeleteRows implements [store.Database].
func (s *Store) DeleteRows(ctx context.Context, keys []store.Key) error {
	return s.set(ctx, batch{keys: keys}, nil, 0)
}

// set writes rows, or tombstones if their width is 0.
func (s *Store) set(ctx context.Context, b batch, rows []byte, width int) error {
	return s.change(ctx, func() error {
		for first, n := 0, s.client.keysPerRound(width); first < len(b.keys); first += n {
			round := b.slice(first, n)
			bySegment, err := s.makeRoom(ctx, round)
			if err != nil {
				return err
			}
			if err := s.write(ctx, s.view.segments, bySegment, round.keys, rows[first*width:], width); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeTo writes rows or tombstones to one segment, whatever its range.
func (s *Store) writeTo(ctx context.Context, seg *segment, keys []store.Key, rows []byte, width int) error {
	for round := range slices.Chunk(keys, s.client.keysPerRound(width)) {
		if err := s.write(ctx, []*segment{seg}, groupPositions(make([]int, len(round)), 1), round, rows, width); err != nil {
			return err
		}
		rows = rows[len(round)*width:]
	}
	return nil
}

// A parcel is the sealed rows of one round that are for one segment.
type parcel struct {
	*segment
	entries []byte
	size    int // of each
}

func (p *parcel) requests() int64 { return int64((len(p.entries)/p.size-1)/requestKeys + 1) }

// write sends each segment the rows at the positions of its group, in that order.
func (s *Store) write(ctx context.Context, segments []*segment, groups grouped, keys []store.Key, rows []byte, width int) error {
	w, size := s.writer, keySize+width+checksumSize
	w.sealed = slices.Grow(w.sealed[:0], len(groups.positions)*size)
	for _, key := range keys { // apart from the copying below, which each would wait for
		w.dirty.add(key)
	}
	var repeated atomic.Bool
	err := inLanes(len(segments), len(groups.positions), func(first, end int) error {
		// Each lane fills its own part of the buffer, a segment at a time.
		lane := w.sealed[groups.starts[first]*size : groups.starts[first]*size]
		var parcels []parcel
		for n := first; n < end; n++ {
			seg, start := segments[n], len(lane)
			for _, i := range groups.group(n) {
				if keys[i].Compare(seg.Top) > 0 {
					seg.Top = keys[i]
				}
				lane = appendSealed(lane, keys[i], rows[i*width:][:width])
			}
			if len(lane) > start {
				seg.Width, seg.Tombstones = max(seg.Width, width), seg.Tombstones || width == 0
				parcels = append(parcels, parcel{seg, lane[start:], size})
			}
		}
		again, err := s.send(ctx, parcels)
		if again {
			repeated.Store(true)
		}
		return err
	})
	if repeated.Load() {
		w.sealed = nil // a broken connection may still be reading it
	}
	return err
}

// send writes parcels, and reports whether it had to send them again.
//
// Each request leaves a marker beside its rows, so that the two are kept or lost
// together. A last one reads back the new markers and the one before them, which
// shows that the node that has the hash now has missed nothing.
func (s *Store) send(ctx context.Context, parcels []parcel) (repeated bool, err error) {
	sent := 0
	attempt := func() ([]int64, error) {
		replies, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
			sent++
			for i := range parcels {
				commands = s.appendWrite(commands, &parcels[i])
			}
			return commands
		})
		if err != nil {
			return nil, err
		}
		return s.acknowledged(parcels, replies)
	}
	added, err := attempt()
	if errors.Is(err, errLost) {
		// The end of a slot's move can reorder requests, as some meet ASK and some MOVED.
		added, err = attempt()
	}
	if err != nil {
		return sent > 1, err
	}
	var unsure []*segment
	for i, p := range parcels {
		p.fields.Add(added[i])
		p.writes.Add(p.requests())
		if p.size > keySize+checksumSize {
			p.sets.Add(1)
		}
		if sent > 1 {
			unsure = append(unsure, p.segment)
		}
	}
	return sent > 1, s.recount(ctx, unsure...)
}

func (s *Store) appendWrite(commands valkey.Commands, p *parcel) valkey.Commands {
	n := p.writes.Load()
	check := s.client.B().Hmget().Key(p.pending).Field(markerField(n))
	for request := range slices.Chunk(p.entries, requestKeys*p.size) {
		n++
		command := s.client.B().Hset().Key(p.pending).FieldValue().FieldValue(markerField(n), itoa(n))
		for entry := range slices.Chunk(request, p.size) {
			command = command.FieldValue(valkey.BinaryString(fieldOf(entry)), valkey.BinaryString(entry[keySize:]))
		}
		commands, check = append(commands, command.Build()), check.Field(markerField(n))
	}
	return append(commands, check.Build())
}

// acknowledged checks the replies to appendWrite, and returns how many fields
// each parcel added.
func (s *Store) acknowledged(parcels []parcel, replies []valkey.ValkeyResult) ([]int64, error) {
	added := make([]int64, len(parcels))
	for i, p := range parcels {
		requests := p.requests()
		for _, reply := range replies[:requests] {
			n, err := reply.AsInt64()
			if err != nil {
				return nil, s.client.malformed()
			}
			added[i] += n
		}
		values, err := replies[requests].ToArray()
		if err != nil || int64(len(values)) != 1+requests {
			return nil, s.client.malformed()
		}
		for n := range values {
			if !marks(text(&values[n]), p.writes.Load()+int64(n)) {
				return nil, s.client.lost()
			}
		}
		replies = replies[requests+1:]
	}
	return added, nil
}

// recount learns the lengths of pending hashes, of which it knows only the least.
func (s *Store) recount(ctx context.Context, segments ...*segment) error {
	probes := make([]probe, len(segments))
	for i, seg := range segments {
		probes[i] = s.pendingProbe(seg)
		check := probes[i].check
		probes[i].check = func(value string, length int64) error {
			seg.fields.Store(length)
			return check(value, length)
		}
	}
	return s.check(ctx, probes)
}
