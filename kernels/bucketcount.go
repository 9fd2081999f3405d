package kernels

import "github.com/suri/suri/acc/device"

const (
	// The counters in a block's table of buckets by rows, unless a single row needs more.
	rowTableCPU = 16 << 10
	rowTableGPU = 8<<10 + 512

	fewRows = 8 // below this many, a thread takes a whole bucket of the table
)

// rowSpan returns how many rows a block counts at once: those of a usual tile, if they fit.
// It is odd, which spreads the buckets over the banks of shared memory.
func rowSpan(c *call, buckets, tile, ids, rows int) int {
	usual := tile * rows / max(ids+rows, 1)
	fit := max(c.tune(rowTableCPU, rowTableGPU)/buckets, 1)
	return (min(max(usual+usual/4, 2*rowTableGPU/tile, rowTableGPU/4/buckets), fit) - 1) | 1
}

// countBuckets counts each tile's ids by bucket and row, span rows at a time in a table of cells.
// It fills p.Starts, p.Open and p.Positions. It writes each of the output lengths once, from the
// tile that ends its row, and leaves the ids of earlier tiles for addEarlierTiles.
//
//suri:kernel
func countBuckets[U word, L Integer](t *device.Thread, p plan, lengths []L, ids []U, span, cells int) {
	tile := t.Tune(bucketTileCPU, bucketTileGPU)
	own, tags := device.Private[U](t, tile), device.Private[uint32](t, tile)
	ends, endsHere := device.Shared[uint32](t, tile), device.Private[uint32](t, tile)
	table := device.Shared[int32](t, cells)
	for k := range t.Blocks(p.tiles()) {
		x := p.extent(k)
		eachItem(t, tile, x.ids, func(slot, i int) { own[slot] = ids[x.firstID+i] })

		// An id's row is the number of rows that end at or before it.
		markRowEnds(t, p, x, ends)
		routeTile(t, tile, x.ids, own, p.Routes[x.feature], p.Cuts, p.Buckets, func(slot int, bucket uint32, _ U) {
			tags[slot] = bucket
		})
		eachItem(t, tile, x.ids, func(slot, i int) { endsHere[slot] = ends[i] })
		earlier, _ := sumStrips(t, tile, x.ids, endsHere)
		scanStrip(t, tile, x.ids, endsHere, earlier, func(slot, i int, before uint32) {
			tags[slot] |= (before + endsHere[slot]) << tagShift
			prefetchNextTile(t, ids, x, i)
		})
		if len(p.Positions) > 0 {
			eachItem(t, tile, x.ids, func(slot, i int) {
				p.Positions[x.firstID+i] = int32(x.firstID+i) - p.RowStarts[x.firstRow+int(tags[slot]>>tagShift)]
			})
		}

		for first := 0; first <= x.rows; first += span {
			rows := min(span, x.rows+1-first)
			countRows(t, tile, x.ids, tags, table[:p.Buckets*(rows|1)], uint32(first), uint32(rows))
			writeCounts(t, p, lengths, k, x, table, first, rows)
			t.Sync()
		}
	}
}

// markRowEnds sets ends[i] to the number of rows that end just before a tile's id i. It ends with a barrier.
func markRowEnds(t *device.Thread, p plan, x extent, ends []uint32) {
	for i := range t.Threads(x.ids) {
		ends[i] = 0
	}
	t.Sync()
	for r := range t.Threads(x.rows) {
		if i := int(p.RowStarts[x.firstRow+1+r]) - x.firstID; i < x.ids {
			device.AtomicAdd(&ends[i], 1)
		}
	}
	t.Sync()
}

// countRows counts into table[bucket*(rows|1)+row] the ids in so many rows from first on. A tag holds
// an id's bucket and its row. It ends with a barrier.
func countRows(t *device.Thread, tile, n int, tags []uint32, table []int32, first, rows uint32) {
	for cell := range t.Threads(len(table)) {
		table[cell] = 0
	}
	t.Sync()
	eachItem(t, tile, n, func(slot, _ int) {
		if row := tags[slot]>>tagShift - first; row < rows {
			device.AtomicAdd(&table[tags[slot]&tagMask*(rows|1)+row], 1)
		}
	})
	t.Sync()
}

// writeCounts writes out the table that countRows made of tile k.
func writeCounts[L Integer](t *device.Thread, p plan, lengths []L, k int, x extent, table []int32, first, rows int) {
	ended := min(rows, x.rows-first)
	if rows < fewRows {
		for bucket := range t.Threads(p.Buckets) {
			counts, sum := table[bucket*(rows|1):][:rows], int32(0)
			for r := range ended {
				lengthsOf(p, lengths, bucket)[x.firstRow+first+r] = L(counts[r])
				sum += counts[r]
			}
			p.addCounts(k, bucket, first, sum, counts[ended:])
		}
		return
	}
	for bucket := range t.BlockWarps(p.Buckets) {
		counts, sum := table[bucket*(rows|1):][:rows], int32(0)
		out := lengthsOf(p, lengths, bucket)[x.firstRow+first:][:ended]
		for r := range t.Lanes(ended) {
			out[r] = L(counts[r])
			sum += counts[r]
		}
		if sum = device.WarpSum(t, sum); t.FirstInWarp() {
			p.addCounts(k, bucket, first, sum, counts[ended:])
		}
	}
}

// addCounts credits tile k with what its rows from first on send to a bucket: sum from those that it
// ends, and open[0] from its open row, if that is among them.
func (p plan) addCounts(k, bucket, first int, sum int32, open []int32) {
	if len(open) > 0 {
		p.Open[k*p.Buckets+bucket] = open[0]
		sum += open[0]
	}
	count := &p.Starts[bucket*p.tiles()+k]
	if first > 0 {
		sum += int32(*count)
	}
	*count = uint32(sum)
}

// prefetchNextTile has a CPU fetch the next tile's id i while it is busy with this one's.
func prefetchNextTile[U word](t *device.Thread, ids []U, x extent, i int) {
	if t.WarpSize() == 1 {
		device.Prefetch(ids, x.firstID+x.ids+i)
	}
}
