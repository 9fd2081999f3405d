package input

import (
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

// A Router deals keys out to shards in turn: key k is local key k/shards of shard k%shards.
// Neighbouring ids, which tend to be equally popular, thus go to different shards.
// Each call must be ordered after the one before.
type Router struct {
	shards int
	rows   int64 // of all shards, and so the key that stands for a pruned id, unless there are tags

	router           *kernels.Router[int64]
	scratch          kernels.Scratch
	lengths, resized acc.Buffer[int32]
	keys             acc.Buffer[int64]
}

// NewRouter returns a router of keys up to rows, of which rows itself is to be skipped.
func NewRouter(shards int, rows int64) *Router { return &Router{shards: shards, rows: rows} }

// own returns the number of local keys of a shard.
func (r *Router) own(shard int) int64 { return (r.rows + int64(r.shards-1-shard)) / int64(r.shards) }

// Free releases the router's memory. It can still be used.
func (r *Router) Free() {
	if r.router != nil {
		r.router.Free()
	}
	r.scratch.Free()
	scratch.Free(&r.lengths, &r.resized)
	r.keys.Free()
	*r = Router{shards: r.shards, rows: r.rows}
}

// Routed is a batch sorted by shard. Its zero value is ready, and it may be reused.
type Routed struct {
	// Each shard has all the bags, and all the positions. Those outside its bags have the key -1.
	Shards []Bags
	// Places, for a batch with factors or tags, is where each of its positions went.
	Places acc.Buffer[int64]

	memory Bags
	places acc.Buffer[int64]
}

// Free releases the batch's memory.
func (r *Routed) Free() {
	r.memory.Free()
	r.places.Free()
	*r = Routed{}
}

// Route sets out to in, sorted by shard, in the order of s.
func (r *Router) Route(s stream.Stream, out *Routed, in Bags) {
	out.Shards = slices.Grow(out.Shards[:0], r.shards)[:r.shards]
	clear(out.Shards)
	if r.router == nil {
		var err error
		if r.router, err = kernels.NewRouter[int64](s, r.shards, kernels.Feature{}); err != nil {
			s.Fail(err)
			return
		}
	}
	n, bags := in.Keys.Len(), in.Offsets.Len()-1
	if bags < 0 {
		bags = n
	}
	jagged := kernels.Jagged[int64, int32]{Lengths: scratch.Grow(s, &r.lengths, bags), IDs: in.Keys, Weights: in.Factors}
	out.Places = scratch.Grow(s, &out.places, max(in.Factors.Len(), in.Tags.Len()))
	sorted := kernels.Bucketized[int64, int32]{
		Lengths: scratch.Grow(s, &r.resized, r.shards*bags), IDs: scratch.Grow(s, &r.keys, n),
		Weights: scratch.Grow(s, &out.memory.Factors, in.Factors.Len()), Permute: out.Places,
	}
	keys, offsets := scratch.Grow(s, &out.memory.Keys, r.shards*n), scratch.Grow(s, &out.memory.Offsets, r.shards*bags+1)
	if keys.Len() != r.shards*n || offsets.Len() == 0 {
		return // out of memory, and s has failed
	}

	launchBagLengths(s, acc.Over(bags), jagged.Lengths, in.Offsets)
	kernels.Bucketize(s, &r.scratch, r.router, sorted, jagged)
	kernels.ExclusiveScan(s, &r.scratch, offsets, sorted.Lengths)
	tags := scratch.Grow(s, &out.memory.Tags, in.Tags.Len())
	launchScatterTags(s, acc.Over(tags.Len()), tags, in.Tags, out.Places)
	for i := range out.Shards {
		own := Bags{Keys: keys.Slice(i*n, (i+1)*n), Tags: tags, Offsets: offsets.Slice(i*bags, (i+1)*bags+1), Factors: sorted.Weights}
		launchOwnKeys(s, acc.Over(n), own.Keys, sorted.IDs, tags, own.Offsets, r.own(i))
		out.Shards[i] = own
	}
}

//suri:kernel
func bagLengths(t *device.Thread, lengths, offsets []int32) {
	for bag := range t.Grid(len(lengths)) {
		lengths[bag] = 1
		if len(offsets) > 0 {
			lengths[bag] = offsets[bag+1] - offsets[bag]
		}
	}
}

//suri:kernel
func scatterTags(t *device.Thread, dst, src []int32, places []int64) {
	for i := range t.Grid(len(src)) {
		dst[places[i]] = src[i]
	}
}

// ownKeys copies the keys that lie in a shard's bags and name one of its rows, and makes the rest -1.
//
//suri:kernel
func ownKeys(t *device.Thread, own, keys []int64, tags, offsets []int32, rows int64) {
	lo, hi := int(offsets[0]), int(offsets[len(offsets)-1])
	for i := range t.Grid(len(keys)) {
		own[i] = -1
		if i >= lo && i < hi && (len(tags) == 0 && keys[i] < rows || len(tags) > 0 && tags[i] >= 0) {
			own[i] = keys[i]
		}
	}
}

// Add adds src to dst, which joins the results of two shards.
func Add(s stream.Stream, dst, src acc.Buffer[float32]) { launchAdd(s, acc.Over(dst.Len()), dst, src) }

//suri:kernel
func add(t *device.Thread, dst, src []float32) {
	for i := range t.Grid(len(dst)) {
		dst[i] += src[i]
	}
}
