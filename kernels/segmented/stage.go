package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

// A tile is made of chunks, and a GPU has a thread for each. An odd size spreads the threads over the banks
// of shared memory.
const (
	chunkLevels = 8
	chunks      = 1 << chunkLevels
	chunkItems  = 15
	tileItems   = chunks * chunkItems

	stageItems = 4096 // an index modulo this needs no check
)

// A stage holds the keys of a tile while a GPU's block puts them in order. Values stay behind: each key carries
// its origin, the place at which it was loaded.
type stage[W call.Word] struct {
	keys    []W // shared, and encoded
	origins []uint16
	ownKeys []W // private: keys, and origins or values, on their way to new places
	own     []uint32
}

func newStage[W call.Word](t *device.Thread) stage[W] {
	return stage[W]{
		device.Shared[W](t, stageItems), device.Shared[uint16](t, stageItems),
		device.Private[W](t, tileItems), device.Private[uint32](t, tileItems),
	}
}

func (s stage[W]) key(i uint32) W { return s.keys[i%stageItems] }

func (s stage[W]) origin(i uint32) uint32 { return uint32(s.origins[i%stageItems]) }

func (s stage[W]) set(i uint32, key W, origin uint32) {
	s.keys[i%stageItems], s.origins[i%stageItems] = key, uint16(origin)
}

// forget clears the private slices. They are written under conditions, so the compiler would
// otherwise keep their old values in registers.
func (s stage[W]) forget(t *device.Thread) {
	for slot := range t.Slots(tileItems) {
		s.ownKeys[slot], s.own[slot] = 0, 0
	}
}

// runHeads has, at the first chunk of each sorted run, the first and the last place in the run at which a
// segment starts. Without any they are tileItems and 0.
type runHeads struct{ first, last []uint16 }

func newRunHeads(t *device.Thread) runHeads {
	return runHeads{device.Shared[uint16](t, chunks), device.Shared[uint16](t, chunks)}
}

// sort sorts each segment's keys among the first size. headsFrom(i) has a bit for each place from i on, which
// is set where a segment starts. It ends with a barrier.
//
// It sorts the chunks, and then merges runs of 1, 2, 4 and more chunks in pairs. Only the segment that
// crosses from one run to the other takes part, so short segments leave the later merges little to do.
func (s stage[W]) sort(t *device.Thread, h runHeads, size uint32, headsFrom func(i uint32) uint32) {
	for slot, c := range t.Slots(chunks) {
		base, heads := uint32(c*chunkItems), uint32(1)
		if base < size {
			heads = (headsFrom(base) | 1<<min(size-base, chunkItems)) % (1 << chunkItems) // what lies past the end stays there
			s.sortChunk(t, slot, base, heads)
		}
		h.first[c], h.last[c] = tileItems, 0
		if heads != 0 {
			h.first[c], h.last[c] = uint16(base)+uint16(bits.TrailingZeros32(heads)), uint16(base)+uint16(bits.Len32(heads)-1)
		}
	}
	for level := range uint32(chunkLevels) {
		run := uint32(1) << level
		meet(t, 2*run)
		s.merge(t, 2*run, func(c uint32) (from, middle, to uint32) {
			left := c &^ (2*run - 1)
			from = max(left*chunkItems, uint32(h.last[left%chunks]))
			return from, (left + run) * chunkItems, min((left+2*run)*chunkItems, uint32(h.first[(left+run)%chunks]))
		}, func(c uint32) {
			if left, right := c%chunks, (c+run)%chunks; c&(2*run-1) == 0 {
				h.first[left], h.last[left] = min(h.first[left], h.first[right]), max(h.last[left], h.last[right])
			}
		})
	}
	t.Sync()
}

// meet is a barrier for the threads of each group of so many chunks.
func meet(t *device.Thread, group uint32) {
	if group <= uint32(t.WarpSize()) {
		t.SyncWarp()
	} else {
		t.Sync()
	}
}

// sortChunk moves each key of a chunk past those of its segment that are on the wrong side of it.
func (s stage[W]) sortChunk(t *device.Thread, slot int, base, heads uint32) {
	keys, places := s.ownKeys[slot*chunkItems:][:chunkItems], s.own[slot*chunkItems:][:chunkItems]
	for i := range chunkItems {
		keys[i], places[i] = s.key(base+uint32(i)), uint32(i)
	}
	for i := range chunkItems {
		for j := range chunkItems { // a constant count is unrolled
			if j < i {
				swap := bit(keys[i] < keys[j]) & bit(heads&(2<<i-2<<j) == 0)
				places[i] -= swap
				places[j] += swap
			}
		}
	}
	for i := range chunkItems {
		s.set(base+places[i], keys[i], base+uint32(i))
	}
}

// merge merges, in each group of so many chunks, the sorted keys before middle with those from there on. runs
// gives their bounds for any chunk of the group. After that, also is called for each chunk.
func (s stage[W]) merge(t *device.Thread, group uint32, runs func(c uint32) (from, middle, to uint32), also func(c uint32)) {
	for slot, c := range t.Slots(chunks) {
		base := uint32(c * chunkItems)
		from, middle, to := runs(uint32(c))
		s.own[slot*chunkItems] = stageItems // no origin: the chunk stays as it is
		if from < middle && middle < to && from < base+chunkItems && base < to {
			s.mergeChunk(slot, base, from, middle, to)
		}
	}
	meet(t, group)
	for slot, c := range t.Slots(chunks) {
		if s.own[slot*chunkItems] != stageItems {
			for i := range chunkItems {
				s.set(uint32(c*chunkItems+i), s.ownKeys[slot*chunkItems+i], s.own[slot*chunkItems+i])
			}
		}
		also(uint32(c))
	}
}

// mergeChunk puts in a slot what the merge leaves in the chunk at base. Keys before from, and from to on,
// stay where they are.
func (s stage[W]) mergeChunk(slot int, base, from, middle, to uint32) {
	// So far the merge has taken the keys before a and, from middle on, those before middle+base-a.
	a, most := max(base+middle, to+min(base, from))-to, min(base, middle)
	for range bits.Len32(most - a) {
		if mid := (a + most) >> 1; bit(mid < most)&bit(s.key(mid) <= s.key(middle+base-1-mid)) != 0 {
			a = mid + 1
		} else {
			most = mid
		}
	}
	b, last := middle+base-a, min(max(to, base+chunkItems)-1, tileItems) // another warp may be writing beyond that
	keyA, keyB := s.key(a), s.keys[min(b, last)]
	for i := range chunkItems {
		second := a >= middle || keyB < keyA && a >= from && b < to
		key, at := keyA, a
		if second {
			key, at = keyB, b
		}
		s.ownKeys[slot*chunkItems+i], s.own[slot*chunkItems+i] = key, s.origin(at)
		if next := s.keys[min(at+1, last)]; second {
			keyB, b = next, b+1
		} else {
			keyA, a = next, a+1
		}
	}
}
