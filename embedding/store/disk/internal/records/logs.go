package records

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
)

const (
	// A full segment is this part of the store, within bounds. Compaction frees space, and takes
	// some for a while, a few segments at a time.
	segmentsInStore = 128
	maxSegment      = 1 << 30
)

// Logs is the writing side of a folder's records.
type Logs struct {
	folder files.Folder
	lanes  int
	least  int64        // the size of a small store's segments
	bytes  atomic.Int64 // of all the files

	mu     sync.Mutex
	logs   []*log
	byKind map[Kind][]*log
	layout *Layout
}

// A log takes the records of one [Appender] at a time.
type log struct {
	Kind
	next atomic.Uint64 // the address after the last that has been written

	mu   sync.Mutex
	tail *segment // nil if the next record starts a segment
}

// NewLogs continues the logs of layout, whose catalogue is c, in new segments. Each kind of record
// gets up to lanes logs, since a file system lets only one thread at a time extend a file.
func NewLogs(folder files.Folder, layout *Layout, c Catalogue, lanes int, least int64) *Logs {
	l := &Logs{folder: folder, lanes: lanes, least: least, layout: layout.Hold(), byKind: map[Kind][]*log{}}
	for _, described := range c.Logs {
		l.addLog(described)
	}
	for _, s := range layout.segments {
		// Compaction may have put records that came after the commit among its own.
		next := &l.logs[s.shape.First.log()].next
		next.Store(max(next.Load(), uint64(s.shape.End)))
		l.bytes.Add(s.bytes.Load())
	}
	return l
}

func (l *Logs) addLog(described Log) *log {
	added := &log{Kind: described.Kind}
	added.next.Store(uint64(described.Next))
	l.logs, l.byKind[added.Kind] = append(l.logs, added), append(l.byKind[added.Kind], added)
	return added
}

// Bytes returns the size of all the segments.
func (l *Logs) Bytes() int64 { return l.bytes.Load() }

// SegmentSize returns the size at which a segment is full.
func (l *Logs) SegmentSize() int64 {
	return min(max(l.Bytes()/segmentsInStore, l.least), maxSegment)
}

// Layout returns the present segments. Release it.
func (l *Logs) Layout() *Layout {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.layout.Hold()
}

// Describe returns how far each log has been written.
func (l *Logs) Describe() []Log {
	l.mu.Lock()
	defer l.mu.Unlock()
	logs := make([]Log, len(l.logs))
	for i, log := range l.logs {
		logs[i] = Log{log.Kind, Address(log.next.Load())}
	}
	return logs
}

// Close releases the segments.
func (l *Logs) Close() { l.layout.Release() }

// take locks a log of a kind: the first that is idle, so that a light load keeps to few files.
func (l *Logs) take(kind Kind) (*log, error) {
	l.mu.Lock()
	lanes := l.byKind[kind]
	for _, log := range lanes {
		if log.mu.TryLock() {
			l.mu.Unlock()
			return log, nil
		}
	}
	if len(lanes) < l.lanes && len(l.logs) < maxLogs {
		lanes = []*log{l.addLog(Log{kind, firstOf(len(l.logs))})}
	}
	l.mu.Unlock()
	if len(lanes) == 0 {
		return nil, fmt.Errorf("%w: rows have come in too many widths, which have used up all %d logs", store.ErrFull, maxLogs)
	}
	log := slices.MinFunc(lanes, func(a, b *log) int { return cmp.Compare(a.number(), b.number()) })
	log.mu.Lock()
	return log, nil
}

func (g *log) number() uint64 { return g.next.Load() & (1<<numberBits - 1) }

// replace changes the layout. It closes, outside the lock, the files that nobody reads any more.
func (l *Logs) replace(removed, added []*segment) {
	l.mu.Lock()
	old := l.layout
	segments := slices.DeleteFunc(slices.Concat(old.segments, added), func(s *segment) bool { return slices.Contains(removed, s) })
	slices.SortFunc(segments, func(a, b *segment) int { return cmp.Compare(a.shape.First, b.shape.First) })
	kinds := slices.Clip(old.kinds)
	for _, log := range l.logs[len(kinds):] {
		kinds = append(kinds, log.Kind)
	}
	l.layout = newLayout(kinds, segments)
	l.mu.Unlock()
	old.Release()
}

// Sealed is a set of segments that will get no more records.
type Sealed []*segment

// Seal ends the tails of either the index's logs or the rows', to which nobody may be appending,
// and returns all their segments.
func (l *Logs) Seal(index bool) Sealed {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, log := range l.logs {
		if log.Index == index {
			log.tail = nil
		}
	}
	return slices.DeleteFunc(slices.Clone(l.layout.segments), func(s *segment) bool { return s.Index != index })
}
