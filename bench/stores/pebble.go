package stores

import (
	"context"
	"encoding/binary"
	"errors"
	"runtime"

	bare "github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/suri/suri/bench/internal/filled"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/internal/runtime/parallel"
)

const pebbleMemory = 128 << 20

func openPebble(env *harness.Env) filled.Client {
	return harness.Closing(env, harness.Must(pebble.Open(env.TempDir(), pebble.WithMemory(pebbleMemory))))
}

// barePebble is the engine alone, tuned as the store tunes it: no log, no
// compression, Bloom filters, the same memory, and reads on every core.
type barePebble struct{ db *bare.DB }

func openBarePebble(env *harness.Env) filled.Client {
	const buffer = pebbleMemory / 8
	opts := &bare.Options{
		FormatMajorVersion:          bare.FormatTableFormatV6,
		DisableWAL:                  true,
		CacheSize:                   pebbleMemory / 5 * 3,
		MemTableSize:                buffer,
		MemTableStopWritesThreshold: 3,
		LBaseMaxBytes:               16 * buffer,
		FlushSplitBytes:             1 << 40,
		L0CompactionFileThreshold:   16,
		L0StopWritesThreshold:       16,
		CompactionConcurrencyRange:  func() (int, int) { return 1, max(1, runtime.GOMAXPROCS(0)/4) },
		Logger:                      quiet{bare.DefaultLogger},
	}
	for level := range opts.TargetFileSizes {
		opts.TargetFileSizes[level] = buffer << min(level, 2)
	}
	opts.Levels[0] = bare.LevelOptions{
		FilterPolicy:   bloom.FilterPolicy(10),
		IndexBlockSize: 16 << 10,
		Compression:    func() *sstable.CompressionProfile { return sstable.NoCompression },
	}
	return barePebble{harness.Closing(env, harness.Must(bare.Open(env.TempDir(), opts)))}
}

type quiet struct{ bare.Logger }

func (quiet) Infof(string, ...any) {}

func (b barePebble) Get(_ context.Context, keys []int64, rows []byte, found []bool) error {
	workers := runtime.GOMAXPROCS(0)
	return parallel.Runs(len(keys), (len(keys)+workers-1)/workers, workers, func(first, end int) error {
		key := make([]byte, 0, 8)
		for i := first; i < end; i++ {
			row, held, err := b.db.Get(binary.BigEndian.AppendUint64(key, uint64(keys[i])))
			if err != nil {
				return err
			}
			found[i] = copy(rows[i*width:], row) == width
			held.Close()
		}
		return nil
	})
}

func (b barePebble) Set(_ context.Context, keys []int64, rows []byte) error {
	batch := b.db.NewBatchWithSize(len(rows) + 16*len(keys))
	key := make([]byte, 0, 8)
	for i := range keys {
		harness.Require(batch.Set(binary.BigEndian.AppendUint64(key, uint64(keys[i])), rows[i*width:][:width], nil))
	}
	return errors.Join(batch.Commit(bare.NoSync), batch.Close())
}

func (b barePebble) Commit(context.Context, []byte) error { return b.db.Flush() }
