package records

import (
	"cmp"
	"context"
	"io"
	"math/bits"
	"sync/atomic"

	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/internal/runtime/parallel"
)

// syncers is how many files are synced at once, so that the file system can group them.
const syncers = 16

// A Log describes a log at one moment.
type Log struct {
	Kind
	Next Address `json:"next"` // the address after its last record
}

// A Catalogue describes a layout, as a commit stores it. A log's number is its place in Logs.
type Catalogue struct {
	Logs     []Log    `json:"logs"`
	Segments []Extent `json:"segments"` // by address
}

// Check refuses a catalogue that no store could have written.
func (c Catalogue) Check() error {
	for i, log := range c.Logs {
		if log.Width < 1 || log.Width > MaxWidth || log.Next.log() != i || log.Next < firstOf(i) {
			return Damaged("log %d is described as %+v", i, log)
		}
	}
	var end Address
	for _, e := range c.Segments {
		log := e.First.log()
		if !IsSegment(e.Name) || log >= len(c.Logs) || e.First < max(end, firstOf(log)) || e.End <= e.First ||
			e.End.log() != log || e.Count < 1 || e.Count > maxRecords || uint64(e.Count) > e.span() {
			return Damaged("a segment is described as %+v", e)
		}
		end = e.End
	}
	return nil
}

// A Layout is a fixed set of segments, which stay readable until it is released, even if their
// files are deleted.
type Layout struct {
	kinds    []Kind     // by log
	segments []*segment // by address
	firsts   []Address  // of the segments
	users    atomic.Int64
}

func newLayout(kinds []Kind, segments []*segment) *Layout {
	l := &Layout{kinds: kinds, segments: segments, firsts: make([]Address, len(segments))}
	for i, s := range segments {
		s.users.Add(1)
		l.firsts[i] = s.shape.First
	}
	return l.Hold()
}

// Open opens the segments of a catalogue that has passed its Check.
func Open(folder files.Folder, c Catalogue) (_ *Layout, err error) {
	var kinds []Kind
	for _, log := range c.Logs {
		kinds = append(kinds, log.Kind)
	}
	var segments []*segment
	for _, e := range c.Segments {
		var s *segment
		if s, err = openSegment(folder, kinds[e.First.log()], e); err != nil {
			break
		}
		segments = append(segments, s)
	}
	l := newLayout(kinds, segments)
	for _, s := range segments {
		if err == nil {
			err = s.loadTable()
		}
	}
	if err == nil {
		err = l.checkTables()
	}
	if err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func (l *Layout) checkTables() error {
	return l.guard(func() error {
		for _, s := range l.segments {
			if err := s.checkTable(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Hold returns l, which then needs one more Release.
func (l *Layout) Hold() *Layout {
	l.users.Add(1)
	return l
}

// Release ends one use of l.
func (l *Layout) Release() {
	if l.users.Add(-1) == 0 {
		for _, s := range l.segments {
			s.release()
		}
	}
}

// Kind returns the kind of a record, or the zero Kind if there is no such log.
func (l *Layout) Kind(a Address) Kind {
	if a.log() >= len(l.kinds) {
		return Kind{}
	}
	return l.kinds[a.log()]
}

// locate returns the segment that has a record, and its position there. It may fault.
func (l *Layout) locate(a Address) (segment, position int, found bool) {
	if len(l.firsts) == 0 {
		return 0, 0, false
	}
	for n := len(l.firsts); n > 1; n -= n / 2 { // as in [packed.Array.Find]
		_, below := bits.Sub64(uint64(a), uint64(l.firsts[segment+n/2]), 0)
		segment += n / 2 & int(below-1)
	}
	position, found = l.segments[segment].position(a)
	return segment, position, found
}

func missing(a Address) error { return Damaged("no segment has record %#x", uint64(a)) }

// Before returns the part of l that has the records that logs had, and its catalogue.
func (l *Layout) Before(logs []Log) (*Layout, Catalogue) {
	c := Catalogue{Logs: logs}
	var segments []*segment
	for _, s := range l.segments {
		e := s.extent()
		if e.First.log() >= len(logs) || e.First >= logs[e.First.log()].Next {
			continue
		}
		if e.dense() {
			e.End = min(e.End, logs[e.First.log()].Next)
			e.Count = int64(e.span())
		}
		segments, c.Segments = append(segments, s), append(c.Segments, e)
	}
	return newLayout(l.kinds, segments), c
}

// Sync makes the records of l's catalogue, c, durable. It is for one goroutine at a time.
func (l *Layout) Sync(ctx context.Context, c Catalogue) error {
	var behind []*segment
	for i, s := range l.segments {
		if s.synced < c.Segments[i].Count {
			behind = append(behind, s)
		}
	}
	err := parallel.Runs(len(behind), 1, syncers, func(i, _ int) error {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // it must not hide a failed sync
		}
		written := behind[i].written.Load()
		if err := behind[i].file.Sync(); err != nil {
			return err
		}
		behind[i].synced = written
		return nil
	})
	return cmp.Or(err, ctx.Err())
}

// Share puts the segments of l's catalogue, c, in dst: as hard links to those in src where it can,
// and otherwise as copies.
func (l *Layout) Share(ctx context.Context, c Catalogue, src, dst files.Folder) error {
	for i, e := range c.Segments {
		if err := ctx.Err(); err != nil {
			return err
		}
		if src.Link(e.Name, dst) == nil {
			continue
		}
		s := l.segments[i]
		size := e.size(s.Kind)
		if err := files.Write(dst, e.Name, io.NewSectionReader(s.file, 0, size), size); err != nil {
			return err
		}
	}
	return nil
}

// PrefetchIndex starts to read the index into the page cache, if it has at most limit bytes. Whole
// files come far sooner than their pages would one by one.
func (l *Layout) PrefetchIndex(ctx context.Context, limit int64) {
	var pages []*segment
	for _, s := range l.segments {
		if s.Index {
			pages, limit = append(pages, s), limit-s.bytes.Load()
		}
	}
	for _, s := range pages {
		if limit >= 0 && ctx.Err() == nil {
			s.file.Prefetch(0, s.bytes.Load())
		}
	}
}

// MemoryBytes returns the size of the address tables that could not be read in place.
func (l *Layout) MemoryBytes() (bytes int64) {
	for _, s := range l.segments {
		if s.view == nil {
			bytes += int64(len(s.tableData))
		}
	}
	return bytes
}
