package records

import (
	"context"
	"hash/crc32"

	"github.com/suri/suri/internal/runtime/parallel"
)

// A Compaction is merges that have been written, and have yet to take the place of their segments.
type Compaction struct {
	logs   *Logs
	old    []*segment
	merged []*segment
}

// Compact writes the merges, each on a goroutine of its own. Only one compaction may be under way.
func (l *Logs) Compact(ctx context.Context, merges []Merge, workers int) (*Compaction, error) {
	layout := l.Layout()
	defer layout.Release()
	merged := make([]*segment, len(merges))
	err := parallel.Runs(len(merges), 1, workers, func(i, _ int) error {
		return layout.guard(func() error { return l.merge(ctx, merges[i], &merged[i]) })
	})
	c := &Compaction{logs: l}
	for i, m := range merges {
		for _, part := range m {
			c.old = append(c.old, part.segment)
		}
		if merged[i] != nil {
			merged[i].users.Add(1)
			c.merged = append(c.merged, merged[i])
		}
	}
	for _, s := range c.old {
		s.users.Add(1)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Install makes the new segments part of the layout, in place of the old.
func (c *Compaction) Install() { c.logs.replace(c.old, c.merged) }

// Touches reports whether a catalogue names any of the old segments.
func (c *Compaction) Touches(catalogue Catalogue) bool {
	for _, s := range c.old {
		if log := s.shape.First.log(); log < len(catalogue.Logs) && s.shape.First < catalogue.Logs[log].Next {
			return true
		}
	}
	return false
}

// RemoveOld deletes the files of the old segments, which no durable catalogue may name any more.
func (c *Compaction) RemoveOld() error {
	for _, s := range c.old {
		if err := c.logs.folder.Remove(s.shape.Name); err != nil {
			return err
		}
		c.logs.bytes.Add(-s.bytes.Load())
	}
	return nil
}

// Close lets go of the segments. The system frees a deleted file only now, which takes a while.
func (c *Compaction) Close() {
	for _, s := range append(c.old, c.merged...) {
		s.release()
	}
}

// addresses yields the addresses of the marked records. It may fault.
func (m Merge) addresses(yield func(Address) bool) {
	for _, c := range m {
		for position, a := range c.addresses {
			if c.has(position) && !yield(a) {
				return
			}
		}
	}
}

// merge sets *merged as soon as that has a file, unless no record is marked. It may fault.
func (l *Logs) merge(ctx context.Context, m Merge, merged **segment) (err error) {
	if m.Cost() == 0 {
		return nil
	}
	shape, table := m.describe()
	if *merged, err = createSegment(l.folder, m[0].Kind, shape); err != nil {
		return err
	}
	s := *merged
	out := segmentWriter{logs: l, segment: s}
	for _, c := range m {
		if err := c.copyMarked(ctx, &out); err != nil {
			return err
		}
	}
	if err := out.write(table); err != nil {
		return err
	}
	s.written.Store(shape.Count)
	return s.loadTable()
}

// describe returns the extent of the merged segment, and its address table if it needs one.
func (m Merge) describe() (shape Extent, tableData []byte) {
	for a := range m.addresses {
		if shape.Count++; shape.Count == 1 {
			shape.First = a
		}
		shape.End = a + 1
	}
	if shape.dense() {
		return shape, nil
	}
	table := newTable(shape.Count, shape.span())
	tableData = make([]byte, table.size())
	table.use(tableData)
	table.fill(func(yield func(uint64) bool) {
		m.addresses(func(a Address) bool { return yield(uint64(a - shape.First)) })
	})
	shape.Table = crc32.Checksum(tableData, castagnoli)
	return shape, tableData
}

// copyMarked copies records with their checksums, unverified. A damaged one stays damaged, and is
// reported when it is read; meanwhile it keeps nobody from writing to the store.
func (c *census) copyMarked(ctx context.Context, out *segmentWriter) error {
	stride, count := int(c.Stride()), int(c.written.Load())
	buffer := make([]byte, max(4*bufferSize/stride, 1)*stride)
	for first := 0; first < count; {
		if !c.has(first) {
			first++
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		n, kept := min(len(buffer)/stride, count-first), 0
		if err := c.readAt(buffer[:n*stride], int64(first)*c.Stride()); err != nil {
			return err
		}
		for i := range n {
			if c.has(first + i) {
				kept += copy(buffer[kept:], buffer[i*stride:][:stride])
			}
		}
		if err := out.write(buffer[:kept]); err != nil {
			return err
		}
		first += n
	}
	return nil
}

type segmentWriter struct {
	logs    *Logs
	segment *segment
}

func (w *segmentWriter) write(data []byte) error {
	n, err := w.segment.file.WriteAt(data, w.segment.bytes.Load())
	w.segment.bytes.Add(int64(n))
	w.logs.bytes.Add(int64(n))
	return err
}
