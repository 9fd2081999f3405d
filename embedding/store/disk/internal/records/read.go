package records

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// groupSize is how many records are touched together, so that their cache misses overlap.
	groupSize = 16
	// diskWait is longer than touching a group takes, unless it waits for the disk.
	diskWait = 60 * time.Microsecond
	// touchSize is how much of a record is touched. The processor prefetches the rest.
	touchSize = 1024
	cacheLine = 64
)

// A place is where a record is. Its segment is nil for the zero Address.
type place struct {
	segment *segment
	offset  int64
}

// scratch is the memory of one Read.
type scratch struct {
	places []place
	record []byte // from a file that is not mapped
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Read calls visit, in order, with the payload at each address but the zero ones, having verified
// its checksum. The payload is valid only during the call, and must not be changed.
//
// Records in the page cache are read in place, with no system call. Once one has had to come from
// the disk, Read asks for all the rest at once, which keeps the disk's queue full.
func (l *Layout) Read(addresses []Address, visit func(i int, payload []byte) error) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.places = slices.Grow(s.places[:0], len(addresses))[:len(addresses)]
	defer clear(s.places)
	return l.guard(func() error {
		for i, a := range addresses {
			if a == 0 {
				continue
			}
			segment, position, found := l.locate(a)
			if !found {
				return missing(a)
			}
			s.places[i] = place{l.segments[segment], int64(position) * l.segments[segment].Stride()}
		}
		return s.read(addresses, visit)
	})
}

func (s *scratch) read(addresses []Address, visit func(i int, payload []byte) error) (err error) {
	var (
		prefetched bool
		last       Address
		payload    []byte // of last
	)
	for first, size := 0, 1; first < len(addresses); first, size = first+size, min(2*size, groupSize) {
		end := min(first+size, len(addresses))
		if !prefetched && touch(s.places[first:end]) > diskWait {
			prefetch(s.places[end:])
			prefetched = true
		}
		for i := first; i < end; i++ {
			if addresses[i] == 0 {
				continue
			}
			if addresses[i] != last {
				last = addresses[i]
				if payload, err = s.load(last, s.places[i]); err != nil {
					return err
				}
			}
			if err := visit(i, payload); err != nil {
				return err
			}
		}
	}
	return nil
}

// touch brings records into the processor's cache, and returns how long that took.
func touch(group []place) time.Duration {
	start, touched := time.Now(), byte(0)
	for _, p := range group {
		if p.segment == nil || p.segment.view == nil {
			continue
		}
		record := p.segment.view[p.offset:][:min(p.segment.Stride(), touchSize)]
		for i := 0; i < len(record); i += cacheLine {
			touched += record[i]
		}
		touched += record[len(record)-1]
	}
	runtime.KeepAlive(touched)
	return time.Since(start)
}

// prefetch asks for the records, those that follow each other in one request.
func prefetch(places []place) {
	var run place
	var length int64
	for _, p := range places {
		if p.segment == nil {
			continue
		}
		if p.segment != run.segment || p.offset < run.offset || p.offset > run.offset+length {
			if length > 0 {
				run.segment.file.Prefetch(run.offset, length)
			}
			run, length = p, 0
		}
		length = max(length, p.offset+p.segment.Stride()-run.offset)
	}
	if length > 0 {
		run.segment.file.Prefetch(run.offset, length)
	}
}

func (s *scratch) load(a Address, p place) ([]byte, error) {
	var record []byte
	if stride := p.segment.Stride(); p.segment.view != nil {
		record = p.segment.view[p.offset:][:stride]
	} else {
		s.record = slices.Grow(s.record[:0], int(stride))[:stride]
		if err := p.segment.readAt(s.record, p.offset); err != nil {
			return nil, err
		}
		record = s.record
	}
	payload := record[:p.segment.Width]
	if checksum(a, payload) != binary.LittleEndian.Uint32(record[len(payload):]) {
		return nil, Damaged("the record at byte %d of segment %s fails its checksum", p.offset, p.segment.shape.Name)
	}
	return payload, nil
}
