package embedding

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/suri/suri/embedding/internal/hot"
)

// A Request is a [Batch] in ordinary memory.
type Request struct {
	IDs     []int64
	Offsets []int32
	Weights []float32
	Sizes   []int
}

// bag returns the positions of a bag.
func (req *Request) bag(bag int) (lo, hi int) {
	if len(req.Offsets) == 0 {
		return bag, bag + 1
	}
	return int(req.Offsets[bag]), int(req.Offsets[bag+1])
}

// checkOffsets says whether the offsets rise from 0 to the number of ids.
func (req *Request) checkOffsets() error {
	var least int32
	for i, offset := range req.Offsets {
		if offset < least || int(offset) > len(req.IDs) || i == 0 && offset != 0 || i == len(req.Offsets)-1 && int(offset) != len(req.IDs) {
			return fmt.Errorf("embedding: %w: offset %d is %d, but offsets must rise from 0 to the number of ids, %d", ErrBounds, i, offset, len(req.IDs))
		}
		least = offset
	}
	return nil
}

// A lookup answers a request on the host. Its memory is reused, so that hits allocate nothing.
type lookup struct {
	shape
	req      Request
	rows     []*hot.Row // by position; nil for the id -1
	counters *readerCounters
}

func (l *lookup) run(ctx context.Context, e *edition, out []float32, req Request) error {
	if err := l.measure(lengths{len(req.IDs), len(req.Offsets), len(req.Weights), req.Sizes}, &e.cfg, e.format); err != nil {
		return err
	}
	if len(out) != l.output {
		return invalid("out has %d elements, but the request's output has %d", len(out), l.output)
	}
	if err := req.checkOffsets(); err != nil {
		return err
	}
	l.req, l.rows = req, slices.Grow(l.rows[:0], len(req.IDs))[:len(req.IDs)]
	defer func() {
		clear(l.rows)
		l.req = Request{}
	}()
	if err := l.find(ctx, e); err != nil {
		return err
	}
	clear(out)
	if e.cfg.Pooling == None {
		for i, row := range l.rows {
			addRow(out[i*e.format.maxWidth:], row, 1)
		}
		return nil
	}
	l.pool(out)
	return nil
}

// bags returns those of a feature.
func (l *lookup) bags(feature int) (first, end int) {
	switch first = l.sources[feature].FirstBag; {
	case feature+1 < len(l.sources):
		return first, l.sources[feature+1].FirstBag
	case len(l.req.Offsets) == 0:
		return first, len(l.req.IDs)
	}
	return first, len(l.req.Offsets) - 1
}

// find sets the row of each position, from the cache or else from the store.
func (l *lookup) find(ctx context.Context, e *edition) error {
	type key struct {
		table int32
		id    int64
	}
	var wanted map[key]*hot.Row
	var hits, misses int64
	for feature := range l.sources {
		source := &l.sources[feature]
		first, end := l.bags(feature)
		if first == end {
			continue
		}
		lo, _ := l.req.bag(first)
		_, hi := l.req.bag(end - 1)
		for i := lo; i < hi; i++ {
			id := l.req.IDs[i]
			if id == -1 {
				continue
			}
			if !source.Hashed && (id < 0 || id >= source.Rows) {
				return fmt.Errorf("embedding: %w: the id at position %d is %d, but the table of feature %d has %d rows", ErrBounds, i, id, feature, source.Rows)
			}
			if l.rows[i] = e.cache.Get(source.Table, id); l.rows[i] != nil {
				hits++
				continue
			}
			if misses++; wanted == nil {
				wanted = map[key]*hot.Row{}
			}
			if l.rows[i] = wanted[key{source.Table, id}]; l.rows[i] == nil {
				l.rows[i] = &hot.Row{Table: source.Table, ID: id}
				wanted[key{source.Table, id}] = l.rows[i]
			}
		}
	}
	if misses > 0 {
		if err := e.fetch(ctx, slices.Collect(maps.Values(wanted))); err != nil {
			return err
		}
		l.counters.misses.Add(misses)
	}
	l.counters.hits.Add(hits)
	l.counters.lookups.Add(1)
	return nil
}

// pool adds each row to its bag's part of out, in the order in which the kernels do.
func (l *lookup) pool(out []float32) {
	for feature, place := range l.places {
		first, end := l.bags(feature)
		for bag := first; bag < end; bag++ {
			lo, hi := l.req.bag(bag)
			for i := lo; i < hi; i++ {
				factor := float32(1)
				if len(l.req.Weights) > 0 {
					factor = l.req.Weights[i]
				}
				if l.sources[feature].Mean {
					factor /= float32(hi - lo)
				}
				addRow(out[place.Base+(bag-first)*place.Stride:], l.rows[i], factor)
			}
		}
	}
}

func addRow(sum []float32, row *hot.Row, factor float32) {
	if row == nil {
		return
	}
	sum = sum[:len(row.Weights)]
	for k, w := range row.Weights {
		sum[k] += float32(factor * w)
	}
}
