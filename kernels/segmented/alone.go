package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
)

// A CPU's thread is alone in its block, and its cache does the work of a stage. So it moves pairs straight
// between the two buffers, one piece at a time, and its tiles may be of any size.
const (
	digitBits = 8
	radix     = 1 << digitBits

	// Up to so many keys, comparing each with all the others is faster than counting their digits.
	fewKeys = 128
)

// within returns the pairs of a span.
func (job sorting[W]) within(p pairs[W], s span) pairs[W] {
	return pairs[W]{window(p.Keys, s, 1), window(p.Values, s, job.ValueWords)}
}

// move copies pair i of src to pair j of dst.
func (job sorting[W]) move(dst pairs[W], j uint32, src pairs[W], i uint32) {
	dst.Keys[j] = src.Keys[i]
	switch job.ValueWords {
	case 1:
		dst.Values[j] = src.Values[i]
	case 2:
		dst.Values[2*j], dst.Values[2*j+1] = src.Values[2*i], src.Values[2*i+1]
	}
}

// sortAlone sorts a piece of src into job.Dst or job.Spare, and uses its place in the other as room. src may be job.Dst.
func (job sorting[W]) sortAlone(t *device.Thread, src pairs[W], piece span, toSpare bool) {
	keys := window(src.Keys, piece, 1)
	digits := uint32(1) // a bit for each pass
	if len(keys) > fewKeys {
		digits = job.differingDigits(keys)
	}
	from, to := job.within(job.Dst, piece), job.within(job.Spare, piece)
	if toSpare != (bits.OnesCount32(digits)%2 == 1) {
		from, to = to, from
	}
	copy(from.Keys, keys)
	if len(src.Values) > 0 {
		copy(from.Values, window(src.Values, piece, job.ValueWords))
	} else {
		clear(from.Values)
		for i := range piece.len() * min(job.ValueWords, 1) {
			from.Values[i*job.ValueWords] = piece.start + i
		}
	}
	if len(keys) <= fewKeys {
		job.moveByRank(to, from)
		return
	}
	for ; digits != 0; digits &= digits - 1 {
		job.moveByDigit(t, to, from, uint32(bits.TrailingZeros32(digits))*digitBits)
		from, to = to, from
	}
}

// differingDigits returns a bit for each digit that is not the same in all the keys.
func (job sorting[W]) differingDigits(keys []W) (digits uint32) {
	var differ W
	first := order.Encode(job.Masks, keys[0])
	for _, key := range keys {
		differ |= order.Encode(job.Masks, key) ^ first
	}
	for d := range call.SizeOf[W]() {
		digits |= bit(differ>>(d*digitBits)%radix != 0) << d
	}
	return digits
}

// moveByDigit is one pass of a radix sort.
func (job sorting[W]) moveByDigit(t *device.Thread, dst, src pairs[W], shift uint32) {
	var places [radix]uint32
	n := len(src.Keys)
	digit := func(i int) uint8 {
		return uint8(order.Encode(job.Masks, src.Keys[i]) >> (shift % uint32(8*call.SizeOf[W]())))
	}
	device.StripsAhead(t, n, n, digit, func(_, _ int, d uint8) { places[d]++ })
	var sum uint32
	for d, size := range places {
		places[d], sum = sum, sum+size
	}
	device.StripsAhead(t, n, n, func(i int) uint32 {
		d := digit(i)
		places[d]++
		return places[d] - 1
	}, func(_, i int, place uint32) { job.move(dst, place, src, uint32(i)) })
}

// moveByRank sorts a few keys by counting those that go before each, for a vector of keys at a time.
func (job sorting[W]) moveByRank(dst, src pairs[W]) {
	const vector = 16
	var keys [fewKeys]W
	n := len(src.Keys)
	for i, key := range src.Keys {
		keys[i] = order.Encode(job.Masks, key)
	}
	for first := 0; first < n; first += vector {
		var ranks [vector]W
		own := keys[first:][:vector]
		for j, key := range keys[:n] {
			for i := range vector {
				ranks[i] += W(bit(key < own[i]) | bit(key == own[i])&bit(W(j) < W(first+i)))
			}
		}
		for i, rank := range ranks[:min(vector, n-first)] {
			job.move(dst, uint32(rank), src, uint32(first+i))
		}
	}
}

// mergeAlone merges two sorted spans of src into dst, from a place on.
func (job sorting[W]) mergeAlone(dst pairs[W], place uint32, src pairs[W], a, b span) {
	for ; a.len() > 0 && b.len() > 0; place++ {
		second := bit(order.Encode(job.Masks, src.Keys[b.start]) < order.Encode(job.Masks, src.Keys[a.start]))
		job.move(dst, place, src, a.start^(a.start^b.start)&-second) // a branch would be mispredicted every other time
		a.start, b.start = a.start+1-second, b.start+second
	}
	if a.len() == 0 {
		a = b
	}
	to, from := job.within(dst, span{place, place + a.len()}), job.within(src, a)
	copy(to.Keys, from.Keys)
	copy(to.Values, from.Values)
}
