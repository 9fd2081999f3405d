package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

// The tiles' counts are scanned by bucket and then by tile. With up to fewBuckets they are also stored
// in that order. With more, that would have each tile touch a cache line for every bucket, so they are
// stored by tile, and what is scanned is their sums over groups of tiles.
const (
	fewBuckets = 128
	groupTiles = 16
)

// A startScan turns the Starts of a plan from counts into places.
type startScan struct {
	sums     acc.Buffer[uint32] // what is scanned: Starts itself, or the sums of groups
	statuses acc.Buffer[uint64] // must be zeroed first
}

// newStartScan allocates p.Starts, for so many tiles, and chooses its order.
func newStartScan(c *call.Call, p *planBuffers, tiles int) startScan {
	buckets := int(p.Buckets)
	p.Starts, p.BucketStride, p.TileStride = call.Take[uint32](c, buckets*tiles), uint32(tiles), 1
	sums := p.Starts
	if buckets > fewBuckets {
		sums, p.BucketStride, p.TileStride = call.Take[uint32](c, buckets*ceilDiv(tiles, groupTiles)), 1, p.Buckets
	}
	return startScan{sums, call.Take[uint64](c, statusWords[uint32](sums.Len(), c.Tune(lightTileCPU, lightTileGPU)))}
}

func (s startScan) enqueue(c *call.Call, p planBuffers) {
	groups := acc.Over(s.sums.Len())
	if p.Buckets > fewBuckets {
		launchSumGroups(c.Stream, groups, p, s.sums)
	}
	launchScanCounts(c.Stream, lightGrid(c, s.sums.Len()), s.sums, s.statuses)
	if p.Buckets > fewBuckets {
		launchScanGroups(c.Stream, groups, p, s.sums)
	}
}

// scanCounts is an exclusive scan in place, whose small tiles suit few counts.
//
//suri:kernel
func scanCounts(t *device.Thread, counts []uint32, statuses []uint64) {
	s := newScanner[uint32](t, t.Tune(lightTileCPU, lightTileGPU), len(counts), statuses)
	for k := range t.BlocksInOrder(s.tiles()) {
		first, size := tileAt(k, s.tile, s.n)
		loadTile(t, s.tile, s.values, counts[first:][:size])
		s.visit(t, k, func(slot, _ int, before uint32) { s.values[slot] = before })
		storeTile(t, s.tile, counts[first:][:size], s.values)
	}
}

// sumGroups adds up each bucket's counts in each group of tiles.
//
//suri:kernel
func sumGroups(t *device.Thread, p plan, sums []uint32) {
	groups := ceilDiv(p.tiles(), groupTiles)
	for group, bucket := range t.Grid2(groups, p.buckets()) {
		var sum uint32
		for _, count := range p.groupCounts(group, bucket) {
			sum += count
		}
		sums[bucket*groups+group] = sum
	}
}

// scanGroups completes the scan within each group, given where each starts.
//
//suri:kernel
func scanGroups(t *device.Thread, p plan, starts []uint32) {
	groups := ceilDiv(p.tiles(), groupTiles)
	for group, bucket := range t.Grid2(groups, p.buckets()) {
		next := starts[bucket*groups+group]
		for j, count := range p.groupCounts(group, bucket) {
			if k := group*groupTiles + j; k < p.tiles() {
				*p.start(bucket, k) = next
			}
			next += count
		}
	}
}

func (p plan) groupCounts(group, bucket int) (counts [groupTiles]uint32) {
	for j := range counts {
		if k := group*groupTiles + j; k < p.tiles() {
			counts[j] = *p.start(bucket, k)
		}
	}
	return counts
}
