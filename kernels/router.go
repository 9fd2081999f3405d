package kernels

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// MaxBuckets is the most buckets that a [Router] can have.
const MaxBuckets = 8192

// A Feature says how one feature's ids are shared among W buckets. Ids are read as unsigned, and
// every id has a bucket. The zero Feature is cyclic: id u goes to bucket u%W, where it is u/W.
// docs/bucketize.md has the formulas.
type Feature struct {
	// BlockSize is the number of consecutive ids in a block. Each bucket owns a run of blocks. Ids
	// past the last block, which is all of them if BlockSize is 0, are dealt to the blocks in turn.
	BlockSize int64

	// TotalBlocks is the number of blocks; 0 means W. Without Boundaries it is a multiple of W.
	TotalBlocks int64

	// Boundaries, if not nil, are W+1 cut points that start at 0 and never decrease: bucket p owns
	// the ids from Boundaries[p] up to Boundaries[p+1]. If BlockSize is 0 they cut up the blocks
	// instead, in proportion; otherwise BlockSize and TotalBlocks have no effect.
	Boundaries []int64

	// KeepIDs routes the ids without renumbering them.
	KeepIDs bool
}

// A Router is a checked sharding of features over buckets, held on the device. It never changes,
// so any number of calls may share it.
type Router[ID Integer] struct {
	buckets int
	routes  acc.Buffer[route]
	cuts    acc.Buffer[uint64]
}

// NewRouter checks a sharding and uploads it on s. Another stream may use the Router once it is
// ordered after that. Every number in the features must fit ID.
func NewRouter[ID Integer](s stream.Stream, buckets int, features ...Feature) (*Router[ID], error) {
	if err := checkBuckets(buckets); err != nil {
		return nil, fmt.Errorf("bucketize: %w", err)
	}
	if len(features) == 0 {
		return nil, fmt.Errorf("bucketize: %w: there are no features, want at least one", ErrSize)
	}
	routes, cuts := make([]route, len(features)), []uint64(nil)
	for i, f := range features {
		if err := checkFeature[ID](f, buckets); err != nil {
			return nil, fmt.Errorf("bucketize: feature %d: %w", i, err)
		}
		routes[i] = newRoute(f, buckets, len(cuts))
		for _, cut := range f.Boundaries {
			cuts = append(cuts, uint64(cut))
		}
	}
	r := &Router[ID]{buckets, acc.AllocOn[route](s, len(routes)), acc.AllocOn[uint64](s, len(cuts))}
	acc.Upload(s, r.routes, routes)
	acc.Upload(s, r.cuts, cuts)
	return r, nil
}

// Free releases r's device memory, which is safe while calls that use it are still queued.
func (r *Router[ID]) Free() {
	r.routes.Free()
	r.cuts.Free()
}

func (r *Router[ID]) check() error {
	if r == nil || r.buckets == 0 {
		return fmt.Errorf("%w: the Router did not come from NewRouter", acc.ErrArgument)
	}
	return nil
}

func checkBuckets(buckets int) error {
	if buckets < 1 || buckets > MaxBuckets {
		return fmt.Errorf("%w: got %d, want 1 to %d", ErrBucketCount, buckets, MaxBuckets)
	}
	return nil
}

func checkFeature[ID Integer](f Feature, buckets int) error {
	_, greatest := extremes[ID]()
	most, blocks := int64(greatest), cmp.Or(f.TotalBlocks, int64(buckets))
	overflow, ids := bits.Mul64(uint64(f.BlockSize), uint64(blocks))
	switch {
	case f.BlockSize < 0 || f.BlockSize > most:
		return fmt.Errorf("%w: got %d, want 0 to %d", ErrBlockSize, f.BlockSize, most)
	case blocks < 0 || blocks > most:
		return fmt.Errorf("%w: there are %d blocks, want 1 to %d", ErrBlockSize, blocks, most)
	case f.Boundaries != nil:
		return checkBoundaries(f, buckets, most)
	case blocks%int64(buckets) != 0:
		return fmt.Errorf("%w: %d blocks for %d buckets", ErrTotalBlocks, blocks, buckets)
	case overflow != 0 || ids > math.MaxUint64>>(64-8*sizeOf[ID]()):
		return fmt.Errorf("%w: %d blocks of %d ids, want fewer than 2^%d ids in all", ErrBlockSize, blocks, f.BlockSize, 8*sizeOf[ID]())
	}
	return nil
}

func checkBoundaries(f Feature, buckets int, most int64) error {
	cuts := f.Boundaries
	switch {
	case len(cuts) != buckets+1:
		return fmt.Errorf("%w: there are %d, want %d for %d buckets", ErrBoundaries, len(cuts), buckets+1, buckets)
	case cuts[0] != 0:
		return fmt.Errorf("%w: the first is %d, want 0", ErrBoundaries, cuts[0])
	case slices.Max(cuts) > most:
		return fmt.Errorf("%w: one is %d, want at most %d", ErrBoundaries, slices.Max(cuts), most)
	}
	for p := range buckets {
		if cuts[p+1] < cuts[p] {
			return fmt.Errorf("%w: %d follows %d, want them never to decrease", ErrBoundaries, cuts[p+1], cuts[p])
		}
	}
	if cuts[buckets] == 0 && f.BlockSize == 0 {
		return fmt.Errorf("%w: all are 0, want the last to be positive when the block size is 0", ErrBoundaries)
	}
	return nil
}
