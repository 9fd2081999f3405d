package embedding

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/suri/suri/embedding/store"
)

// The tombstones of a tracked table list the ids that each commit deleted, for exporting changes.
// They are table 2³¹ + i of the store, and so are committed with the deletions.
// docs/formats.md has their layout.
type tombstones struct {
	db    store.Database
	table uint32
}

const (
	tombstoneIDs = 32
	horizonKey   = -1

	// keptCommits is how many commits back changes can be exported from, at the least.
	keptCommits = 256
)

func tombstonesOf(st store.Store, table int) tombstones {
	return tombstones{st.(store.Database), 1<<31 | uint32(table)}
}

func (ts tombstones) key(id int64) store.Key { return store.Key{Table: ts.table, ID: id} }

// add records ids, and drops the records that have grown too old.
func (ts tombstones) add(ctx context.Context, commit int64, serial *int64, ids []int64) error {
	var keys []store.Key
	var records []byte
	for part := range slices.Chunk(ids, tombstoneIDs) {
		for i := range tombstoneIDs {
			id := int64(-1)
			if i < len(part) {
				id = part[i]
			}
			records = binary.LittleEndian.AppendUint64(records, uint64(id))
		}
		keys = append(keys, ts.key(commit<<32|*serial&math.MaxUint32))
		*serial++
	}
	err := ts.db.SetRows(ctx, keys, records)
	if err == nil && commit > keptCommits {
		err = ts.dropBefore(ctx, commit-keptCommits)
	}
	if err != nil {
		return fmt.Errorf("embedding: recording %d deletions: %w", len(ids), err)
	}
	return nil
}

func (ts tombstones) dropBefore(ctx context.Context, commit int64) error {
	var old []store.Key
	err := ts.db.ScanRows(ctx, ts.key(0), ts.key(commit<<32-1), func(key store.Key, _ []byte) error {
		old = append(old, key)
		return nil
	})
	if err != nil || len(old) == 0 {
		return err
	}
	if err := ts.setHorizon(ctx, old[len(old)-1].ID>>32); err != nil {
		return err
	}
	return ts.db.DeleteRows(ctx, old)
}

func (ts tombstones) setHorizon(ctx context.Context, commit int64) error {
	return ts.db.SetRows(ctx, []store.Key{ts.key(horizonKey)}, binary.LittleEndian.AppendUint64(nil, uint64(commit)))
}

// since returns the distinct ids that were deleted after a commit, in order.
func (ts tombstones) since(ctx context.Context, commit int64) (ids []int64, err error) {
	horizon := make([]byte, 8)
	if err := ts.db.GetRows(ctx, []store.Key{ts.key(horizonKey)}, horizon, make([]bool, 1)); err != nil {
		return nil, fmt.Errorf("embedding: reading deletions: %w", err)
	}
	if oldest := int64(binary.LittleEndian.Uint64(horizon)); commit < oldest {
		return nil, invalid("changes since commit %d are not known, only those since commit %d; export all rows", commit, oldest)
	}
	record := make([]byte, 8*tombstoneIDs)
	err = ts.db.ScanRows(ctx, ts.key((commit+1)<<32), ts.key(math.MaxInt64), func(key store.Key, stored []byte) error {
		if err := store.CopyRow(record, key.ID, stored); err != nil {
			return err
		}
		for bytes := range slices.Chunk(record, 8) {
			if id := int64(binary.LittleEndian.Uint64(bytes)); id != -1 {
				ids = append(ids, id)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("embedding: reading deletions: %w", err)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
