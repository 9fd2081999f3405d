package records

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/suri/suri/embedding/store"
)

// bufferSize is about how much one system call reads or writes: it stays in the processor's cache.
const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// An Appender adds records to a log that it has to itself. They can be read once it is closed.
type Appender struct {
	logs    *Logs
	log     *log
	next    Address
	pooled  *[bufferSize]byte
	pending []byte
	err     error
}

// Append returns an Appender for records of a kind. Close it before taking another.
func (l *Logs) Append(kind Kind) (*Appender, error) {
	log, err := l.take(kind)
	if err != nil {
		return nil, err
	}
	pooled := buffers.Get().(*[bufferSize]byte)
	return &Appender{logs: l, log: log, next: Address(log.next.Load()), pooled: pooled, pending: pooled[:0]}, nil
}

// Add appends a record, and returns its address. Close reports a failure.
func (a *Appender) Add(payload []byte) Address {
	if len(a.pending)+len(payload)+checkSize > bufferSize {
		a.flush()
	}
	address, start := a.next, len(a.pending)
	a.next++
	a.pending = append(a.pending, payload...)
	a.pending = binary.LittleEndian.AppendUint32(a.pending, checksum(address, a.pending[start:]))
	return address
}

// Close writes the records that are left, and gives up the log.
func (a *Appender) Close() error {
	a.flush()
	a.log.mu.Unlock()
	buffers.Put(a.pooled)
	return a.err
}

func (a *Appender) flush() {
	for rest := a.pending; len(rest) > 0 && a.err == nil; {
		rest, a.err = a.write(rest)
	}
	a.pending = a.pending[:0]
}

// write puts as many records in the log's tail as fit, and returns the rest.
func (a *Appender) write(records []byte) (rest []byte, err error) {
	log := a.log
	if log.tail == nil {
		if log.tail, err = a.startSegment(); err != nil {
			return nil, err
		}
	}
	tail, written := log.tail, log.tail.written.Load()
	count := min(int64(len(records))/log.Stride(), tail.shape.Count-written)
	size := count * log.Stride()
	if _, err := tail.file.WriteAt(records[:size], written*log.Stride()); err != nil {
		return nil, err
	}
	tail.bytes.Add(size)
	a.logs.bytes.Add(size)
	if tail.written.Add(count) == tail.shape.Count {
		log.tail = nil
	}
	log.next.Add(uint64(count))
	return records[size:], nil
}

func (a *Appender) startSegment() (*segment, error) {
	first := Address(a.log.next.Load())
	count := min(max(a.logs.SegmentSize()/a.log.Stride(), 1), maxRecords)
	end := first + Address(count)
	if end.log() != first.log() {
		return nil, fmt.Errorf("%w: a log has used up its 2^%d addresses; copy the store to a new folder", store.ErrFull, numberBits)
	}
	s, err := createSegment(a.logs.folder, a.log.Kind, Extent{First: first, End: end, Count: count})
	if err == nil {
		a.logs.replace(nil, []*segment{s})
	}
	return s, err
}
