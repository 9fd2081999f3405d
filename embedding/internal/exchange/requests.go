package exchange

import (
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/cache"
)

// A feature is a run of bags of one width.
type feature struct {
	firstBag        int
	base, stride    int // of their outputs
	width, rowQuads int32
}

// An origin is where a position's output starts, and its feature.
type origin struct {
	output  int
	feature int32
}

// A term says what a request adds to the gradients' message: with a width of zero, nothing.
type term struct {
	output      int
	quad, width int32
}

// A batch is bags of keys, with what routing has found so far.
type batch struct {
	keys          []int64
	tags, offsets []int32   // optional
	factors       []float32 // optional
	features      []feature
	ranks         int
	single        bool

	origins []origin
	owners  []int32 // ranks for a position that is skipped
	firsts  []int32 // the position that asks for the row; one for each distinct key
	places  []int32 // among the requests
	order   []int32 // the inverse of places
}

func (b batch) tag(position int) int32 {
	if len(b.tags) == 0 {
		return 0
	}
	return b.tags[position]
}

// start returns the first position of a bag.
func (b batch) start(bag int) int {
	if len(b.offsets) == 0 {
		return bag
	}
	return int(b.offsets[bag])
}

// home returns the first cell to try for the key at a position. Cells are a hash table of positions
// plus one, a power of two long.
func (b batch) home(position int, cells []int32) int {
	return int(cache.HashTagged(b.keys[position], b.tag(position))>>32) & (len(cells) - 1)
}

// seed puts most keys into an empty table without the cost of compare-and-swap: each cell gets one of
// those whose home it is.
//
//suri:kernel
func seed(t *device.Thread, b batch, cells []int32) {
	for j := range t.Grid(len(b.keys)) {
		if b.keys[j] >= 0 {
			device.AtomicStore(&cells[b.home(j, cells)], int32(j+1))
		}
	}
}

// findOwners sets owners and firsts, and adds to the table the keys that it lacks. Timing decides which
// position of a key is its first, and no result depends on that.
//
//suri:kernel
func findOwners(t *device.Thread, b batch, cells []int32) {
	for j := range t.Grid(len(b.keys)) {
		if ahead := t.Tune(16, 0); ahead > 0 && j+ahead < len(b.keys) {
			device.Prefetch(cells, b.home(j+ahead, cells))
		}
		key, tag := b.keys[j], b.tag(j)
		if key < 0 {
			b.owners[j], b.firsts[j] = int32(b.ranks), -1
			continue
		}
		b.owners[j] = int32(uint64(key) % uint64(b.ranks))
		for cell := b.home(j, cells); ; cell = (cell + 1) & (len(cells) - 1) {
			holder := device.AtomicLoad(&cells[cell])
			if holder == 0 {
				holder = device.AtomicCompareAndSwap(&cells[cell], 0, int32(j+1))
			}
			if holder == 0 {
				holder = int32(j + 1)
			}
			if b.keys[holder-1] == key && b.tag(int(holder-1)) == tag {
				b.firsts[j] = holder - 1
				break
			}
		}
	}
}

// bagTeam is how many of a GPU's threads share a bag. Most bags are much shorter than a warp.
const bagTeam = 8

//suri:kernel
func findOrigins(t *device.Thread, b batch, bags int) {
	team := t.Tune(1, bagTeam)
	for bag, member := range t.Grid2(bags, team) {
		index := 0
		for n := len(b.features); n > 1; n -= n / 2 {
			if b.features[index+n/2].firstBag <= bag {
				index += n / 2
			}
		}
		f := b.features[index]
		for j, end := b.start(bag)+member, b.start(bag+1); j < end; j += team {
			output := f.base + (bag-f.firstBag)*f.stride
			if b.single {
				output = j * int(f.width)
			}
			b.origins[j] = origin{output, int32(index)}
		}
	}
}

//suri:kernel
func countFeatures(t *device.Thread, lengths []int32, b batch) {
	for i := range t.Grid(len(lengths)) {
		end := len(b.keys)
		if i+1 < len(b.features) {
			end = b.start(b.features[i+1].firstBag)
		}
		lengths[i] = int32(end - b.start(b.features[i].firstBag))
	}
}

//suri:kernel
func invert(t *device.Thread, order, places []int32) {
	for j := range t.Grid(len(places)) {
		order[places[j]] = int32(j)
	}
}

// Quads of rows and of terms are counted in the two halves of one number, so that one scan places both.
func rowQuads(both int64) int32  { return int32(both >> 32) }
func termQuads(both int64) int32 { return int32(both) }

// measure sets sizes to what each request adds to the two messages. Bucketize is stable, so the
// requests of one bag to one owner are neighbours, and the first of them brings the term.
//
//suri:kernel
func measure(t *device.Thread, sizes []int64, b batch) {
	for place := range t.Grid(len(sizes)) {
		j, before := b.order[place], b.order[max(place-1, 0)]
		f := b.features[b.origins[j].feature]
		var size int64
		if b.firsts[j] == j {
			size = int64(f.rowQuads) << 32
		}
		if b.firsts[j] >= 0 && (place == 0 || b.owners[before] != b.owners[j] || b.origins[before].output != b.origins[j].output) {
			size += int64((f.width + Quad - 1) / Quad)
		}
		sizes[place] = size
	}
}

// compose writes the requests and their terms, given the running sum of their sizes.
//
//suri:kernel
func compose(t *device.Thread, requests []Request, terms []term, b batch, starts []int64) {
	for place := range t.Grid(len(requests)) {
		j, start, size := int(b.order[place]), starts[place], starts[place+1]-starts[place]
		r := Request{key: int64(uint64(b.keys[j]) / uint64(b.ranks)), tag: b.tag(j), factor: 1, row: -1, term: -1}
		if len(b.factors) > 0 {
			r.factor = b.factors[j]
		}
		if rowQuads(size) > 0 {
			r.row = rowQuads(start)
		}
		var brought term
		if termQuads(size) > 0 {
			r.term = termQuads(start)
			brought = term{b.origins[j].output, r.term, b.features[b.origins[j].feature].width}
		}
		requests[place], terms[place] = r, brought
	}
}

//suri:kernel
func findSlots(t *device.Thread, slots []int64, b batch, starts []int64) {
	for j := range t.Grid(len(slots)) {
		if slots[j] = -1; b.firsts[j] >= 0 {
			slots[j] = int64(rowQuads(starts[b.places[b.firsts[j]]]))
		}
	}
}

//suri:kernel
func findMarks(t *device.Thread, marks []Mark, segments []int32, starts []int64) {
	for i := range t.Grid(len(marks)) {
		start := starts[segments[i]]
		marks[i] = Mark{segments[i], rowQuads(start), termQuads(start)}
	}
}

// packTerms copies each term's part of grad to its place in dst, and zeros its padding.
//
//suri:kernel
func packTerms(t *device.Thread, dst, grad []float32, terms []term) {
	for i := range t.Warps(len(terms)) {
		width := int(terms[i].width)
		if width == 0 {
			continue
		}
		to, from := dst[Quad*int(terms[i].quad):][:(width+Quad-1)&^(Quad-1)], grad[terms[i].output:][:width]
		for k := range t.Lanes(len(from)) {
			to[k] = from[k]
		}
		for k := range t.Lanes(len(to) - width) {
			to[width+k] = 0
		}
	}
}
