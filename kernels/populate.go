package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// PopulatePermute rebuilds the [Bucketized.Permute] of a batch that was split over so many buckets,
// from the batch's lengths, its [Bucketized.Lengths], and its [Bucketized.Buckets] as mapping. It
// checks that the three agree.
func PopulatePermute[ID, L Integer](s stream.Stream, w *Scratch, buckets int, permute acc.Buffer[ID],
	lengths, bucketizedLengths acc.Buffer[L], mapping acc.Buffer[ID],
) {
	n, segments := mapping.Len(), buckets*lengths.Len()
	if call.Refused(s, "populate permute", w.check(), checkBuckets(buckets), call.CheckItems("ids", n), call.CheckItems("bucketized lengths", segments),
		call.CheckLen("permute", permute.Len(), n), call.CheckLen("bucketizedLengths", bucketizedLengths.Len(), segments),
		call.CheckApart(permute, mapping)) {
		return
	}

	// A cyclic route sends each bucket's number to that bucket.
	c := w.begin(s)
	cyclic := Router[ID]{buckets: buckets, routes: call.Take[route](c, 1)}
	launchSetRoute(s, acc.Over(1), cyclic.routes, newRoute(Feature{}, buckets, 0))
	launchCheckMapping(s, acc.Over(n), mapping, buckets)
	out := Bucketized[ID, L]{Lengths: call.Take[L](c, segments), IDs: call.Take[ID](c, n), Permute: permute}
	bucketize(c, &cyclic, out, Jagged[ID, L]{Lengths: lengths, IDs: mapping}, acc.Buffer[int32]{})
	launchCompareLengths(s, acc.Over(segments), bucketizedLengths, out.Lengths)
}

//suri:kernel
func setRoute(t *device.Thread, routes []route, r route) {
	if t.FirstInGrid() {
		routes[0] = r
	}
}

//suri:kernel
func checkMapping[ID Integer](t *device.Thread, mapping []ID, buckets int) {
	for i := range t.Grid(len(mapping)) {
		if bucket := int(mapping[i]); bucket < 0 || bucket >= buckets {
			device.Fail(t, ErrBucket, i, bucket)
		}
	}
}

//suri:kernel
func compareLengths[L Integer](t *device.Thread, got, want []L) {
	for i := range t.Grid(len(got)) {
		if got[i] != want[i] {
			device.Fail(t, ErrBucketizedLengths, i, int(want[i]))
		}
	}
}
