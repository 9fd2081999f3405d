package kernels

import (
	"math"
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

const (
	// The counters in a block's table of buckets by rows, unless a single row needs more.
	rowTableCPU = 16 << 10
	rowTableGPU = 8<<10 + 512

	fewRows = 8 // below this many, a thread takes a whole bucket of the table
)

// rowSpan returns how many rows a block counts at once: those of a usual tile, if they fit.
// It is odd, which spreads the buckets over the banks of shared memory.
func rowSpan(c *call.Call, buckets, tile, ids, rows int) int {
	usual := tile * rows / max(ids+rows, 1)
	least := max(2*rowTableGPU/tile, rowTableGPU/4/buckets) // for tiles of shorter rows, where that costs little
	fit := max(c.Tune(rowTableCPU, rowTableGPU)/buckets, 1)
	return (min(max(usual+usual/4, least), fit) - 1) | 1
}

// countBuckets counts each tile's ids by bucket and row, span rows at a time in a table of cells.
// It fills p.Starts, p.Open and p.Positions. It writes each of the output lengths once, from the
// tile that ends its row, and leaves the ids of earlier tiles for addEarlierTiles.
//
//suri:kernel
func countBuckets[U word, L Integer](t *device.Thread, p plan, lengths []L, ids []U, span, cells uint32) {
	tile := bucketTile(t)
	own, buckets, rows := device.Private[U](t, tile), device.Private[uint32](t, tile), device.Private[uint32](t, tile)
	cellOf, marks := device.Private[uint32](t, tile), device.Shared[uint16](t, tile)
	table := rowTable{cells: device.Shared[uint32](t, int(cells)), totals: device.Shared[uint16](t, p.buckets())}
	p.eachTile(t, -1, func(k int) {
		for _, i := range t.StripsAll(tile, tile) {
			marks[i] = 0
		}
		t.Sync()
		x := p.extent(k)
		small := p.Routes[x.feature].small
		loadTile(t, tile, own, idsOf(x, ids))
		prefetchAhead(t, tile, ids, x.firstID, -1)
		table.open(t, x, 0, span)
		markRows(t, tile, p, x, marks)
		routeTile(t, tile, p, x, small, own, buckets, func(int, U) {})
		if x.ids == tile { // no row ends here
			for slot := range t.StripsAll(tile, tile) {
				rows[slot] = 0
			}
		} else {
			spreadMarks(t, tile, x.ids, marks, rows)
		}
		if len(p.Positions) > 0 {
			positions, starts := idsOf(x, p.Positions), p.RowStarts[x.firstRow:][:x.rows+1]
			for slot, i := range t.Strips(tile, x.ids) {
				positions[i] = int32(x.firstID+i) - starts[rows[slot]]
			}
		}

		for {
			table.count(t, tile, x.ids, buckets, rows, cellOf, func(i int) { prefetchRun(t, ids, x.firstID+x.ids, i) })
			writeLengths(t, p, lengths, x, table)
			t.Sync()
			if table.ended < table.rows {
				break
			}
			table.open(t, x, table.first+span, span)
			t.Sync()
		}
		for bucket := range t.Threads(p.buckets()) {
			open := table.row(uint32(bucket))[table.ended]
			p.Open[narrow(k)*p.buckets()+bucket] = open
			*p.start(bucket, k) = uint32(table.totals[bucket]) + open
		}
	})
}

// noRow is the row of the slots past a tile's last id.
const noRow = math.MaxUint16

// markRows writes each row's number in its tile to marks, which are zero, at the row's first id and
// wherever a strip starts within it. It ends with a barrier.
func markRows(t *device.Thread, tile int, p plan, x extent, marks []uint16) {
	starts, strip := p.RowStarts[x.firstRow:][:x.rows+1], uint32(stripSize(t, tile))
	for r := range t.Threads(x.rows) {
		from, to := uint32(starts[r+1])-uint32(x.firstID), uint32(x.ids)
		if r+1 < x.rows {
			to = uint32(starts[r+2]) - uint32(x.firstID)
		}
		for i := from; i < to; i = (i/strip + 1) * strip {
			marks[i] = uint16(r + 1)
		}
	}
	if t.FirstInBlock() && x.ids < tile {
		marks[x.ids] = noRow
	}
	t.Sync()
}

// spreadMarks gives each slot the last mark at or before it, which is its row.
func spreadMarks(t *device.Thread, tile, n int, marks []uint16, rows []uint32) {
	var row uint32
	if !warpHasItems(t, tile, n) {
		for slot := range t.StripsAll(tile, n) {
			rows[slot] = noRow
		}
		return
	}
	upToHere := uint64(2)<<t.Lane() - 1
	for slot, i := range t.StripsAll(tile, n) {
		mark := uint32(marks[i])
		marked := device.Ballot(t, mark != 0)&upToHere | 1
		rows[slot] = max(row, device.Shuffle(t, mark, bits.Len64(marked)-1))
		row = device.Shuffle(t, rows[slot], t.WarpSize()-1)
	}
}

// A rowTable counts, by bucket, the ids in so many of a tile's rows from first on. ended of those
// end in the tile: all of them, or all but the last if that is its open row.
type rowTable struct {
	cells  []uint32 // shared: rows|1 for each bucket, and a spare last one for the ids of other rows
	totals []uint16 // shared: for each bucket, the ids in the rows that have been written out

	first, rows, ended uint32
}

func (table *rowTable) row(bucket uint32) []uint32 {
	return table.cells[bucket*(table.rows|1):][:table.rows]
}

// open empties the table for up to span rows. A barrier must follow.
func (table *rowTable) open(t *device.Thread, x extent, first, span uint32) {
	left := uint32(x.rows) - first
	table.first, table.rows, table.ended = first, min(span, left+1), min(span, left)
	used := table.cells[:uint32(len(table.totals))*(table.rows|1)]
	for cell := range t.Threads(len(used)) {
		used[cell] = 0
	}
}

// count counts a tile's n ids, whose cells it works out, and calls also for each.
// It ends with a barrier.
func (table *rowTable) count(t *device.Thread, tile, n int, buckets, rows, cells []uint32, also func(i int)) {
	if warpHasItems(t, tile, n) {
		spare, first, count := uint32(len(table.cells))-1, table.first, table.rows
		for slot := range t.StripsAll(tile, n) {
			row := rows[slot] - first
			cell := buckets[slot]*(count|1) + row
			if row >= count {
				cell = spare
			}
			cells[slot] = cell
		}
		device.StripsAhead(t, tile, n, func(slot int) uint32 { return cells[slot] }, func(_, i int, cell uint32) {
			device.AtomicAdd(&table.cells[cell], 1)
			also(i)
		})
	}
	t.Sync()
}

func (table *rowTable) addTotal(bucket int, sum uint32) {
	if table.first > 0 {
		sum += uint32(table.totals[bucket])
	}
	table.totals[bucket] = uint16(sum)
}

// writeLengths writes out the table's counts of the rows that the tile ends, and adds them to its totals.
func writeLengths[L Integer](t *device.Thread, p plan, lengths []L, x extent, table rowTable) {
	ended, rows, first := int(table.ended), uint32(len(p.RowStarts)-1), uint32(x.firstRow)+table.first
	if ended < fewRows {
		for bucket := range t.Threads(p.buckets()) {
			var sum uint32
			for r, count := range table.row(uint32(bucket))[:ended] {
				lengths[uint32(bucket)*rows+first+uint32(r)] = L(count)
				sum += count
			}
			table.addTotal(bucket, sum)
		}
		return
	}
	for bucket := range t.BlockWarps(p.buckets()) {
		var sum uint32
		in, out := table.row(uint32(bucket))[:ended], lengths[uint32(bucket)*rows+first:][:ended]
		for r := range t.Lanes(ended) {
			out[r] = L(in[r])
			sum += in[r]
		}
		if sum = device.WarpSum(t, sum); t.FirstInWarp() {
			table.addTotal(bucket, sum)
		}
	}
}
