package segmented_test

import (
	"testing"

	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
)

func testScans[T kernels.Number](r rig, offsets []int32) {
	xs := small[T](r, items(offsets))
	var exclusive, inclusive []T
	for lo, hi := range segments(offsets) {
		var sum T
		for _, x := range xs[lo:hi] {
			exclusive, inclusive, sum = append(exclusive, sum), append(inclusive, sum+x), sum+x
		}
	}
	src, dst, cuts := up(r, xs), poisoned[T](r, len(xs)), up(r, offsets)
	segmented.ExclusiveScan(r.s, r.w, dst, src, cuts)
	requireSame(r, exclusive, dst, "exclusive")
	segmented.InclusiveScan(r.s, r.w, src, src, cuts)
	requireSame(r, inclusive, src, "inclusive, in place")
}

func TestScans(t *testing.T) {
	run(t, func(r rig) {
		for _, offsets := range r.layouts() {
			testScans[int32](r, offsets)
		}
		offsets := offsetsOf(0, 5, r.scale(510, 20_000, 100_000), 40)
		testScans[uint64](r, offsets)
		testScans[float32](r, offsets)
		testScans[float64](r, offsets)
	})
}

func TestScanOfTheFirstSegmentsIntoAnOverlappingOutput(t *testing.T) {
	run(t, func(r rig) {
		b := up(r, []int32{1, 2, 3, 4, 5, 6})
		segmented.InclusiveScan(r.s, r.w, b.Slice(1, 6), b.Slice(0, 5), up(r, []int32{0, 1, 4, -9}), first(r, 2))
		requireSame(r, []int32{1, 1, 2, 5, 9, 6}, b, "sums")
	})
}
