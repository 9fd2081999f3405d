package kernels

import (
	"cmp"

	"github.com/suri/suri/acc/device"
)

// A route is a Feature made ready for the device, which never divides.
type route struct {
	limit      uint64  // ids below it lie in a block, or between the cut points
	bucketIDs  divisor // the ids in a bucket's blocks
	blocks     divisor // what the other ids are dealt over
	bucketSpan divisor // the blocks in a bucket

	small smallRoute

	firstCut int // where the cut points start, or -1
	scaled   bool
	keep     bool
}

// A smallRoute is enough for the ids below its limit, which lie in blocks and are small numbers.
type smallRoute struct {
	limit     uint32
	bucketIDs smallDivisor
}

// newRoute prepares a checked Feature, whose cut points, if it has any, will start at firstCut.
func newRoute(f Feature, buckets, firstCut int) route {
	w, size := uint64(buckets), uint64(f.BlockSize)
	blocks := cmp.Or(uint64(f.TotalBlocks), w)
	if f.Boundaries != nil {
		if size > 0 {
			blocks = w
		}
		return route{
			limit: uint64(f.Boundaries[buckets]), blocks: newDivisor(blocks),
			firstCut: firstCut, scaled: size == 0, keep: f.KeepIDs,
		}
	}

	bucketIDs := size * (blocks / w)
	r := route{
		limit: size * blocks, bucketIDs: newDivisor(max(bucketIDs, 1)),
		blocks: newDivisor(blocks), bucketSpan: newDivisor(blocks / w), firstCut: -1, keep: f.KeepIDs,
	}
	if size > 0 && bucketIDs < smallLimit {
		r.small = smallRoute{uint32(min(r.limit, smallLimit)), newSmallDivisor(uint32(bucketIDs))}
	}
	return r
}

// routeTile fills buckets with the bucket of each id that t.StripsAll visits, and calls renumber with its
// local id. It chooses the rule once for all of them, so that the usual one is a loop without branches.
// small is part of the tile's route, which the caller loads early to hide the wait.
func routeTile[U word](t *device.Thread, tile int, p plan, x extent, small smallRoute, ids []U, buckets []uint32,
	renumber func(slot int, local U),
) {
	n := x.ids
	var all U
	var greatest uint32
	for slot := range t.StripsAll(tile, n) {
		buckets[slot] = uint32(ids[slot])
		all, greatest = all|ids[slot], max(greatest, buckets[slot])
	}
	if all < smallLimit && greatest < small.limit {
		for slot := range t.StripsAll(tile, n) {
			bucket, local := small.bucketIDs.divide(buckets[slot])
			buckets[slot] = bucket
			renumber(slot, U(local))
		}
	} else if r := p.Routes[x.feature]; r.firstCut < 0 {
		for slot := range t.StripsAll(tile, n) {
			bucket, local := r.byBlocks(uint64(ids[slot]))
			buckets[slot] = uint32(bucket)
			renumber(slot, U(local))
		}
	} else {
		cuts := p.Cuts[r.firstCut:][:p.buckets()]
		for slot := range t.StripsAll(tile, n) {
			bucket, local := byCuts(r, cuts, ids[slot])
			buckets[slot] = uint32(bucket)
			renumber(slot, U(local))
		}
	}
}

func (r route) byBlocks(id uint64) (bucket, local uint64) {
	if id < r.limit {
		return r.bucketIDs.divide(id)
	}
	local, bucket = r.blocks.divide(id)
	if r.bucketSpan.value > 1 {
		bucket = r.bucketSpan.quotient(bucket)
	}
	return bucket, local
}

// byCuts routes an id, given the point at which each bucket starts.
func byCuts[U word](r route, cuts []uint64, id U) (bucket, local uint64) {
	point := uint64(id)
	if r.scaled || point >= r.limit {
		local, bucket = r.blocks.divide(point)
		if !r.scaled {
			return bucket, local
		}
		point = r.blocks.quotient(uint64(U(bucket * r.limit))) // the product wraps in the id's width
	}
	var last uint32 // the last cut that is not above the point lies in last..last+n
	for n := uint32(len(cuts)); n > 1; n -= n / 2 {
		if cuts[last+n/2] <= point {
			last += n / 2
		}
	}
	if !r.scaled {
		local = point - cuts[last]
	}
	return uint64(last), local
}
