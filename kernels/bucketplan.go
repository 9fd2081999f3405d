package kernels

import (
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

// Bucketize reads a batch as one sequence of steps: the ids of a row, then the end of that row, and
// so on. It cuts the sequence at every multiple of the tile size and at the start of every feature.
// A tile therefore has a bounded number of both ids and rows, whatever the lengths, and one route.
const (
	bucketTileCPU   = 2048
	bucketThreadIDs = 8 // on a GPU, the ids in a tile for each thread of the block
)

func bucketTile(t *device.Thread) int { return t.Tune(bucketTileCPU, bucketThreadIDs*t.BlockSize()) }

// bucketThreads returns the size of a block on a GPU. Many buckets want long tiles, which give each a
// longer run to write, until their counters need that shared memory.
func bucketThreads[U word](c *call.Call, buckets int) int {
	if buckets > fewBuckets && buckets <= 2048 && c.Fits(stageBytes[U](2*blockThreads)+4*(maxRankCounters+2*buckets)) {
		return 2 * blockThreads
	}
	return blockThreads
}

// An edge is where a tile starts: in which feature and row, and at which id.
type edge struct{ feature, row, id uint32 }

// A plan is what the kernels of one Bucketize share.
type plan struct {
	Routes  []route
	Cuts    []uint64
	Buckets uint32

	RowStarts []int32 // the first id of each row, and then the number of ids
	Edges     []edge  // one for each tile, and then the end

	// Starts holds first how many ids each tile sends to each bucket and then, once scanned, where in
	// the output they go. See start for the order.
	Starts                   []uint32
	BucketStride, TileStride uint32
	// Open holds, at tile*Buckets+bucket, how many of those are in a row that the tile does not end.
	Open []uint32
	// Positions, if they are wanted, holds each id's place in its row.
	Positions []int32
}

// start returns the element of p.Starts for a bucket and tile k.
func (p plan) start(bucket, k int) *uint32 {
	return &p.Starts[uint32(bucket)*p.BucketStride+uint32(k)*p.TileStride]
}

// stepOf returns the step at which a row starts.
func (p plan) stepOf(row int) int { return int(p.RowStarts[row]) + row }

// blockTiles is the tiles of one block on the CPU. On a GPU a block has one.
const blockTiles = 16

// eachTile calls visit for each tile of t's block, which needs a launch of just enough blocks. Unlike
// t.Blocks it is no loop on a GPU, whose compiler would fill the registers with what it hoists. There
// the blocks go in a direction of 1 or -1, so that a kernel can start with what the last left in cache.
func (p plan) eachTile(t *device.Thread, direction int, visit func(k int)) {
	each, block := t.Tune(blockTiles, 1), t.Block()
	if t.NumBlocks() != ceilDiv(p.tiles(), each) {
		panic("the grid does not fit the tiles")
	}
	if each == 1 && direction < 0 {
		block = p.tiles() - 1 - block
	}
	for k := block * each; k < min((block+1)*each, p.tiles()); k++ {
		visit(narrow(k))
		if each == 1 {
			break
		}
	}
}

// An extent is one tile's part of a batch. It ends rows consecutive rows, of which the first may
// have begun in an earlier tile, and may hold ids of one more, its open row.
type extent struct{ feature, firstRow, rows, firstID, ids int }

// idsOf returns a tile's part of a slice that has an element for each id.
func idsOf[T any](x extent, all []T) []T { return all[x.firstID:][:x.ids] }

func (p plan) tiles() int { return narrow(len(p.Edges) - 1) }

// ids returns the number of ids in the tiles.
func (p plan) ids() int { return int(p.Edges[p.tiles()].id) }

func (p plan) buckets() int { return int(p.Buckets) }

func (p plan) extent(k int) extent {
	from, to := p.Edges[k], p.Edges[k+1]
	return extent{int(from.feature), int(from.row), int(to.row - from.row), int(from.id), int(to.id - from.id)}
}
