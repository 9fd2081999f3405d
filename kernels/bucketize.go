package kernels

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// Jagged is a batch of N ids in R rows of any lengths. A row is one sample of one feature, and the
// rows of a feature are consecutive.
type Jagged[ID, L Integer] struct {
	Lengths acc.Buffer[L]  // R: the number of ids in each row
	IDs     acc.Buffer[ID] // N: the rows, back to back

	// BatchSizes, if given, holds the number of rows of each feature. By default they are equal.
	BatchSizes acc.Buffer[L]

	// Weights, if given, holds equally many values for each id. They are copied bit for bit, so
	// [acc.Cast] passes other types: a float64 counts as two.
	Weights acc.Buffer[float32]
}

// Bucketized is a batch that has been split over W buckets. Its ids are ordered by bucket, then by
// row, and then as they were in their row. Positions and the fields after it are optional.
type Bucketized[ID, L Integer] struct {
	Lengths acc.Buffer[L]       // W*R: at p*R+r, the number of ids that row r sends to bucket p
	IDs     acc.Buffer[ID]      // N: the ids, numbered as their bucket knows them
	Weights acc.Buffer[float32] // as many as came in, each with its id

	Positions acc.Buffer[ID]    // N: where each output id stood in its row
	Permute   acc.Buffer[ID]    // N: where each input id went
	Buckets   acc.Buffer[ID]    // N: the bucket of each input id
	Offsets   acc.Buffer[int32] // W+1: bucket p holds IDs[Offsets[p]:Offsets[p+1]]
}

// Bucketize sends each id of a batch to the bucket that r gives it. It computes what FBGEMM's
// block_bucketize_sparse_features does on the CPU, in the same order on every back end. The work
// is split by id and not by row, so long and skewed rows cost no more than even ones.
//
// N, W*R and W*(features + (N+R)/2048) are at most [MaxItems]. The Scratch takes 8 bytes for each of
// the last, and 4 for each row. [First] limits the ids, not the rows.
func Bucketize[ID, L Integer](s stream.Stream, w *Scratch, r *Router[ID], out Bucketized[ID, L], in Jagged[ID, L], opts ...Option) {
	o := call.Merge(opts)
	if !call.Refused(s, "bucketize", w.check(), r.check()) &&
		!call.Refused(s, "bucketize", o.Check(in.IDs.Len()), in.check(r), out.check(in, r.buckets)) {
		bucketize(w.begin(s), r, out, in, o.Count)
	}
}

func (in Jagged[ID, L]) check(r *Router[ID]) error {
	n, rows, features := in.IDs.Len(), in.Lengths.Len(), r.routes.Len()
	switch {
	case in.BatchSizes.Len() == 0 && rows%features != 0:
		return fmt.Errorf("%w: there are %d rows, want a multiple of the %d features", ErrSize, rows, features)
	case in.Weights.Len() > 0 && (n == 0 || in.Weights.Len()%n != 0):
		return fmt.Errorf("%w: there are %d weights, want equally many for each of %d ids", ErrSize, in.Weights.Len(), n)
	}
	return cmp.Or(
		call.CheckOptionalLen("BatchSizes", in.BatchSizes.Len(), features),
		call.CheckItems("bucketized lengths", r.buckets*rows),
		call.CheckItems("counters (buckets for each tile)", r.buckets*(ceilDiv(n+rows, min(bucketTileCPU, bucketThreadIDs*blockThreads))+features)),
	)
}

func (out Bucketized[ID, L]) check(in Jagged[ID, L], buckets int) error {
	n := in.IDs.Len()
	return cmp.Or(
		call.CheckLen("the output Lengths", out.Lengths.Len(), buckets*in.Lengths.Len()),
		call.CheckLen("the output IDs", out.IDs.Len(), n),
		call.CheckLen("the output Weights", out.Weights.Len(), in.Weights.Len()),
		call.CheckOptionalLen("Positions", out.Positions.Len(), n),
		call.CheckOptionalLen("Permute", out.Permute.Len(), n),
		call.CheckOptionalLen("Buckets", out.Buckets.Len(), n),
		call.CheckOptionalLen("Offsets", out.Offsets.Len(), buckets+1),
		call.CheckApart(out.IDs, in.IDs), call.CheckApart(out.Lengths, in.Lengths), call.CheckApart(out.Weights, in.Weights),
		call.CheckOutputs(call.Out("Lengths", out.Lengths), call.Out("IDs", out.IDs), call.Out("Weights", out.Weights),
			call.Out("Positions", out.Positions), call.Out("Permute", out.Permute), call.Out("Buckets", out.Buckets), call.Out("Offsets", out.Offsets)),
	)
}

func bucketize[ID, L Integer](c *call.Call, r *Router[ID], out Bucketized[ID, L], in Jagged[ID, L], count acc.Buffer[int32]) {
	if sizeOf[ID]() == 4 {
		bucketizeWords[uint32](c, r, out, in, count)
	} else {
		bucketizeWords[uint64](c, r, out, in, count)
	}
}

// bucketizeWords is one pass of a counting sort over the ids. Rows are already in order, so they
// matter only to the lengths and the positions.
func bucketizeWords[U word, ID, L Integer](c *call.Call, r *Router[ID], out Bucketized[ID, L], in Jagged[ID, L], count acc.Buffer[int32]) {
	n, rows, threads := in.IDs.Len(), in.Lengths.Len(), bucketThreads[U](c, r.buckets)
	tile := c.Tune(bucketTileCPU, bucketThreadIDs*threads)
	p, scan := newPlan(c, r, in, count, tile)
	p.Positions = call.Take[int32](c, out.Positions.Len())
	if out.Permute.Len() == 0 && out.Positions.Len()+out.Weights.Len() > 0 {
		out.Permute = call.Take[ID](c, n)
	}

	ids, permute := acc.Cast[U](in.IDs), acc.Cast[U](out.Permute)
	g := acc.Blocks(ceilDiv(p.Edges.Len()-1, c.Tune(blockTiles, 1))).Threads(threads)
	span := rowSpan(c, r.buckets, tile, n, rows)
	launchCountBuckets(c.Stream, g, p, out.Lengths, ids, uint32(span), uint32(span*r.buckets+1))
	scan.enqueue(c, p)

	to := scatteredBuffers[U]{IDs: acc.Cast[U](out.IDs), Permute: permute, Buckets: acc.Cast[U](out.Buckets), Offsets: out.Offsets}
	launchScatterIDs(c.Stream, g, p, to, out.Lengths, ids, fitScatter[U](c, r.buckets, threads))
	if out.Positions.Len() > 0 {
		launchScatterPositions(c.Stream, acc.Over(n), p, acc.Cast[U](out.Positions), permute)
	}
	if weights := in.Weights.Len(); weights > 0 {
		launchScatterWeights(c.Stream, acc.Over(weights), p, acc.Cast[uint32](out.Weights), acc.Cast[uint32](in.Weights), permute, weights/n)
	}
}

// newPlan checks a batch and cuts it into tiles. It also readies the scan of its Starts.
func newPlan[ID, L Integer](c *call.Call, r *Router[ID], in Jagged[ID, L], count acc.Buffer[int32], tile int) (planBuffers, startScan) {
	n, rows := in.IDs.Len(), in.Lengths.Len()
	features := featureRowsBuffers{Count: r.routes.Len(), Each: max(rows/r.routes.Len(), 1)}
	tiles := ceilDiv(n+rows, tile) + features.Count
	p := planBuffers{
		Routes: r.routes, Cuts: r.cuts, Buckets: uint32(r.buckets),
		RowStarts: call.Take[int32](c, rows+1), Edges: call.Take[edge](c, tiles+1),
		Open: call.Take[uint32](c, r.buckets*tiles),
	}
	scan, rowTile := newStartScan(c, &p, tiles), c.Tune(lightTileCPU, lightTileGPU)

	// A chunk is a tile of rows, or fewer if they are so long that a thread would make several cuts.
	size := max(min(rowTile, blockThreads*rows/tiles), ceilDiv(rows, maxRowChunks), 1)
	chunks := rowChunksBuffers[L]{Lengths: in.Lengths, Sums: call.Take[uint64](c, tilesOf(rows, size)), Size: size}
	if in.BatchSizes.Len() > 0 {
		features.Starts = call.Take[int32](c, features.Count+1)
		launchFindFeatures(c.Stream, acc.Blocks(1), features.Starts, in.BatchSizes, rows)
	}
	g := tileGrid(c, chunks.Sums.Len(), size)
	launchSumChunks(c.Stream, g, chunks, scan.statuses)
	launchCutTiles(c.Stream, g, p, chunks, features, count, n, uint32(bits.TrailingZeros(uint(tile))))
	return p, scan
}
