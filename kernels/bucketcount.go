package kernels

import (
	"math"

	"github.com/suri/suri/acc/device"
)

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
func countBuckets[U word, L Integer](t *device.Thread, p plan, lengths []L, ids []U, span int, cells uint32) {
	tile := t.Tune(bucketTileCPU, bucketTileGPU)
	own, tags := device.Private[U](t, tile), device.Private[uint32](t, tile)
	ends, endsHere := device.Shared[uint32](t, tile), device.Private[uint32](t, tile)
	table := device.Shared[uint32](t, int(cells))
	for k := range t.Blocks(p.tiles()) {
		x := p.extent(k)
		loadTile(t, tile, own, idsOf(x, ids))
		eachSlot(t, tile, x.ids, func(_, i int) { ends[i] = 0 })
		clearTable(t, table, p.buckets(), min(span, x.rows+1))
		markRowEnds(t, p, x, ends)
		routeTile(t, tile, x.ids, p, p.Routes[x.feature], own, tags, func(int, U) {})
		if x.rows > 0 { // an id's row is the number of rows that end at or before it
			eachSlot(t, tile, x.ids, func(slot, i int) { endsHere[slot] = ends[i] })
			earlier, _ := sumStrips(t, tile, x.ids, endsHere)
			scanStrip(t, tile, x.ids, endsHere, earlier, func(slot, _ int, before uint32) {
				endsHere[slot] += before
			})
			eachSlot(t, tile, x.ids, func(slot, _ int) { tags[slot] |= endsHere[slot] << tagShift })
		}
		if len(p.Positions) > 0 {
			positions, starts := idsOf(x, p.Positions), p.RowStarts[x.firstRow:][:x.rows+1]
			eachItem(t, tile, x.ids, func(slot, i int) { positions[i] = int32(x.firstID+i) - starts[tags[slot]>>tagShift] })
		}

		for first := 0; first <= x.rows; first += narrow(span) {
			rows := narrow(min(span, x.rows+1-first))
			if first > 0 {
				clearTable(t, table, p.buckets(), rows)
			}
			countRows(t, tile, x.ids, tags, endsHere, table, uint32(first), uint32(rows), ids[x.firstID+x.ids:])
			writeCounts(t, p, lengths, k, x, table, narrow(first), rows)
			t.Sync()
		}
	}
}

// clearTable zeroes the cells that countRows uses for so many rows. It ends with a barrier.
func clearTable(t *device.Thread, table []uint32, buckets, rows int) {
	used := table[:narrow(buckets*(rows|1))]
	for cell := range t.Threads(len(used)) {
		used[cell] = 0
	}
	t.Sync()
}

// markRowEnds adds to ends[i] the number of rows that end just before a tile's id i. It ends with a barrier.
func markRowEnds(t *device.Thread, p plan, x extent, ends []uint32) {
	rowEnds := p.RowStarts[x.firstRow+1:][:x.rows]
	for r := range t.Threads(x.rows) {
		if i := uint32(rowEnds[r]) - uint32(x.firstID); i < uint32(x.ids) {
			device.AtomicAdd(&ends[i], 1)
		}
	}
	t.Sync()
}

// countRows counts into table[bucket*(rows|1)+row] the ids in so many rows from first on, while it
// prefetches the next ids. A tag holds an id's bucket and its row. It ends with a barrier.
func countRows[U word](t *device.Thread, tile, n int, tags, cells, table []uint32, first, rows uint32, next []U) {
	const elsewhere = math.MaxUint32
	eachSlot(t, tile, n, func(slot, i int) {
		cells[slot] = elsewhere
		if row := tags[slot]>>tagShift - first; row < rows && isItem(t, i, n) {
			cells[slot] = tags[slot]&tagMask*(rows|1) + row
		}
	})
	eachLookup(t, tile, n, func(slot int) uint32 { return cells[slot] }, func(_, i int, cell uint32) {
		if int(cell) < len(table) {
			device.AtomicAdd(&table[cell], 1)
		}
		prefetch(t, next, i)
	})
	t.Sync()
}

// writeCounts writes out the table that countRows made of tile k.
func writeCounts[L Integer](t *device.Thread, p plan, lengths []L, k int, x extent, table []uint32, first, rows int) {
	ended := narrow(min(rows, x.rows-first))
	if rows < fewRows {
		for bucket := range t.Threads(p.buckets()) {
			counts, sum := table[narrow(bucket)*(rows|1):][:rows], uint32(0)
			for r := range ended {
				lengthsOf(p, lengths, bucket)[x.firstRow+first+r] = L(counts[r])
				sum += counts[r]
			}
			p.addCounts(k, bucket, first, sum, counts[ended:])
		}
		return
	}
	for bucket := range t.BlockWarps(p.buckets()) {
		counts, sum := table[narrow(bucket)*(rows|1):][:rows], uint32(0)
		in, out := counts[:ended], lengthsOf(p, lengths, bucket)[x.firstRow+first:][:ended]
		for r := range t.Lanes(ended) {
			out[r] = L(in[r])
			sum += in[r]
		}
		if sum = device.WarpSum(t, sum); t.FirstInWarp() {
			p.addCounts(k, bucket, first, sum, counts[ended:])
		}
	}
}

// addCounts credits tile k with what its rows from first on send to a bucket: sum from those that it
// ends, and open[0] from its open row, if that is among them.
func (p plan) addCounts(k, bucket, first int, sum uint32, open []uint32) {
	if len(open) > 0 {
		p.Open[narrow(k)*p.buckets()+bucket] = open[0]
		sum += open[0]
	}
	count := &p.Starts[narrow(bucket)*p.tiles()+k]
	if first > 0 {
		sum += *count
	}
	*count = sum
}
