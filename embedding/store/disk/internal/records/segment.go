package records

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"github.com/suri/suri/embedding/store/disk/internal/files"
)

const (
	suffix = ".seg"
	// maxRecords bounds a segment, and so the memory for building its table.
	maxRecords = 4 << 20
)

// IsSegment reports whether name is that of a segment's file.
func IsSegment(name string) bool {
	digits, ok := strings.CutSuffix(name, suffix)
	return ok && len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

// An Extent describes a segment. Its file is Count records in the order of their addresses, and,
// unless those are all from First up to End, an address table.
type Extent struct {
	Name  string  `json:"name"`
	First Address `json:"first"`
	End   Address `json:"end"`
	Count int64   `json:"count"`
	Table uint32  `json:"table,omitempty"` // the table's CRC-32C
}

func (e Extent) span() uint64 { return uint64(e.End - e.First) }

func (e Extent) dense() bool { return e.span() == uint64(e.Count) }

// size returns the bytes of the file that the extent needs.
func (e Extent) size(kind Kind) int64 {
	size := e.Count * kind.Stride()
	if !e.dense() {
		table := newTable(e.Count, e.span())
		size += int64(table.size())
	}
	return size
}

// A segment is an open file of records. It closes when the last layout that has it is released.
type segment struct {
	Kind
	shape   Extent // of a log's tail, what it will be when full
	written atomic.Int64
	bytes   atomic.Int64 // the file's size
	synced  int64        // records; guarded by the caller of [Layout.Sync]
	users   atomic.Int32

	file      files.File
	view      []byte // the file in place, or nil
	table     addressTable
	tableData []byte // nil if the segment is dense
}

// createSegment makes the file for an extent, and names it. The name is random, so that the files
// of a store and of its forks are never taken for each other.
func createSegment(folder files.Folder, kind Kind, shape Extent) (*segment, error) {
	shape.Name = fmt.Sprintf("%016x%s", rand.Uint64(), suffix)
	file, err := folder.Create(shape.Name)
	if err != nil {
		return nil, err
	}
	return &segment{Kind: kind, shape: shape, file: file, view: file.Map(shape.size(kind))}, nil
}

func openSegment(folder files.Folder, kind Kind, e Extent) (*segment, error) {
	file, err := folder.Open(e.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", Damaged("segment %s is missing", e.Name), err)
	}
	if err != nil {
		return nil, err
	}
	// The file may be longer, by records that came after the commit.
	size, err := file.Size()
	if err == nil && size < e.size(kind) {
		err = Damaged("segment %s has %d bytes, but had %d", e.Name, size, e.size(kind))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s := &segment{Kind: kind, shape: e, synced: e.Count, file: file, view: file.Map(e.size(kind))}
	s.written.Store(e.Count)
	s.bytes.Store(size)
	return s, nil
}

// loadTable finds the address table, if the segment has one, in the file.
func (s *segment) loadTable() error {
	if s.shape.dense() {
		return nil
	}
	s.table = newTable(s.shape.Count, s.shape.span())
	offset, size := s.shape.Count*s.Stride(), int64(s.table.size())
	if s.view != nil {
		s.tableData = s.view[offset:][:size]
		s.file.Prefetch(offset, size)
	} else {
		s.tableData = make([]byte, size)
		if _, err := s.file.ReadAt(s.tableData, offset); err != nil {
			return err
		}
	}
	s.table.use(s.tableData)
	return nil
}

// checkTable may fault.
func (s *segment) checkTable() error {
	if crc32.Checksum(s.tableData, castagnoli) != s.shape.Table {
		return Damaged("the address table of segment %s fails its checksum", s.shape.Name)
	}
	return nil
}

// extent describes the records that have been written.
func (s *segment) extent() Extent {
	e := s.shape
	if e.dense() {
		e.Count = s.written.Load()
		e.End = e.First + Address(e.Count)
	}
	return e
}

// position returns which of the file's records has an address. It may fault.
func (s *segment) position(a Address) (int, bool) {
	offset := uint64(a - s.shape.First)
	if s.tableData == nil {
		return int(offset), offset < uint64(s.written.Load())
	}
	if offset >= s.shape.span() {
		return 0, false
	}
	return s.table.position(offset)
}

// addresses yields each position and its address. It may fault.
func (s *segment) addresses(yield func(int, Address) bool) {
	if s.tableData != nil {
		s.table.all(func(position int, offset uint64) bool { return yield(position, s.shape.First+Address(offset)) })
		return
	}
	for position := range int(s.written.Load()) {
		if !yield(position, s.shape.First+Address(position)) {
			return
		}
	}
}

func (s *segment) release() {
	if s.users.Add(-1) == 0 {
		_ = s.file.Close() // whatever matters in it has been synced
	}
}
