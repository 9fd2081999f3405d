package pebble

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"golang.org/x/sync/semaphore"

	"github.com/suri/suri/embedding/store/internal/sticky"
)

// maxBacklog is how many layers of flushed tables may await compaction before
// writers wait. Each layer costs every read a filter lookup.
const maxBacklog = 16

// engine is a running Pebble database. Its first error stops it for good.
type engine struct {
	db      *pebble.DB
	stop    func() error // closes db, once
	files   *engineFS
	failure sticky.Error
	budget  *budget
	reading *record // the commit of a read-only engine

	progress   chan struct{}       // holds a token if a flush or compaction has ended
	turn       *semaphore.Weighted // held by the writer in admit; guards backlogged and the budget's charge
	backlogged bool
}

func startEngine(disk folder, last *record, b *budget, readOnly bool) (*engine, error) {
	e := &engine{failure: sticky.New(), budget: b, progress: make(chan struct{}, 1), turn: semaphore.NewWeighted(1)}
	if readOnly {
		e.reading = last
	}
	var err error
	if e.files, err = newEngineFS(disk, last, e.failure); err != nil {
		return nil, diskError(disk.dir, err)
	}
	if e.db, err = pebble.Open(liveDir, e.options()); err != nil {
		return nil, e.fail(err)
	}
	e.budget.chargeTables(e.db.Metrics())
	e.stop = sync.OnceValue(func() error {
		e.files.deleting.Wait()
		e.budget.refund()
		return e.db.Close()
	})
	return e, nil
}

func (e *engine) options() *pebble.Options {
	buffer := e.budget.buffer()
	opts := &pebble.Options{
		FS:       e.files,
		ReadOnly: e.reading != nil && len(e.reading.Catalogue) > 0, // the engine cannot create read-only
		// Part of the store's format. The first with checksums on table footers.
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		DisableWAL:                  true,
		DisableTableStats:           e.reading != nil, // they only steer the compaction of deletions
		Cache:                       e.budget.cache,
		MemTableSize:                uint64(buffer),
		MemTableStopWritesThreshold: 3,
		LBaseMaxBytes:               16 * buffer,
		// Keep the tables that a commit must sync few, however large the store.
		FlushSplitBytes:            1 << 40,
		L0CompactionFileThreshold:  16,
		MaxManifestFileSize:        32 << 10, // every commit saves it whole
		L0StopWritesThreshold:      1 << 30,  // see admit
		CompactionConcurrencyRange: func() (int, int) { return 1, max(1, runtime.GOMAXPROCS(0)/4) },
		Logger:                     quietLogger{},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { _ = e.fail(err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { _ = e.fail(info.Details) },
			FlushEnd:        func(pebble.FlushInfo) { e.noteProgress() },
			CompactionEnd:   func(pebble.CompactionInfo) { e.noteProgress() },
		},
	}
	for level := range opts.TargetFileSizes {
		opts.TargetFileSizes[level] = e.budget.tableSize(level)
	}
	opts.Levels[0] = pebble.LevelOptions{ // the other levels inherit these
		FilterPolicy:   bloom.FilterPolicy(10),
		BlockSize:      blockSize,
		IndexBlockSize: 16 << 10, // small, since a large store reads one for most rows
		Compression:    func() *sstable.CompressionProfile { return sstable.NoCompression },
	}
	return opts
}

// fail stops the engine if err is not nil, and returns the first failure.
func (e *engine) fail(err error) error {
	if err != nil && e.reading != nil {
		_ = e.failure.Set(e.files.disk.expired(e.reading)) // returned below
	}
	return e.failure.Set(diskError(e.files.disk.dir, err))
}

func (e *engine) noteProgress() {
	select {
	case e.progress <- struct{}{}:
	default:
	}
}

// admit holds a writer back while compaction lags. The engine's own stall would
// do that too, but nothing ends it if compaction has failed.
func (e *engine) admit(ctx context.Context) error {
	if err := e.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.turn.Release(1)
	for e.backlogged || len(e.progress) > 0 {
		select {
		case <-e.progress:
			m := e.db.Metrics()
			e.backlogged = m.Levels[0].Sublevels >= maxBacklog
			e.budget.chargeTables(m)
		case <-e.failure.Done():
			return e.failure.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return e.failure.Err()
}

// snapshot writes the buffered rows to tables, and returns a record of all the
// tables, which it pins.
func (e *engine) snapshot(ctx context.Context, last *record) (*record, error) {
	flushed, err := e.db.AsyncFlush()
	if err != nil {
		return nil, e.fail(err)
	}
	select {
	case <-flushed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := e.db.Checkpoint(snapshotDir); err != nil {
		return nil, e.fail(err)
	}
	r, err := e.files.takeSnapshot(last)
	if err != nil {
		return nil, e.fail(err)
	}
	// If the engine had failed by now, some tables may not be on disk.
	return r, e.failure.Err()
}

// quietLogger drops the engine's chatter. Errors arrive through its listener.
type quietLogger struct{}

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}

// Fatalf is reached only by a broken invariant of the engine, and must not return.
func (quietLogger) Fatalf(format string, args ...any) {
	panic(fmt.Sprintf("pebble: "+format, args...))
}
