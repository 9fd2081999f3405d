package bucketref

import (
	"cmp"
	"math"
	"sort"
	"unsafe"

	"github.com/suri/suri/kernels"
)

// A Batch is a valid input.
type Batch[ID, L kernels.Integer] struct {
	Buckets    int
	Features   []kernels.Feature
	Lengths    []L
	IDs        []ID
	BatchSizes []L // nil if the features have equally many rows
	Weights    []float32
}

// A Result holds every output of [kernels.Bucketized].
type Result[ID, L kernels.Integer] struct {
	Lengths                          []L
	IDs, Positions, Permute, Buckets []ID
	Weights                          []float32
	Offsets                          []int32
}

// Bucketize routes every id and sorts the ids by bucket, stably.
func (b Batch[ID, L]) Bucketize() Result[ID, L] {
	n, rows := len(b.IDs), len(b.Lengths)
	out := Result[ID, L]{
		Lengths: make([]L, b.Buckets*rows), Offsets: make([]int32, b.Buckets+1),
		IDs: make([]ID, n), Positions: make([]ID, n), Permute: make([]ID, n), Buckets: make([]ID, n),
		Weights: make([]float32, len(b.Weights)),
	}
	local, position := make([]ID, n), make([]ID, n)
	members := make([][]int, b.Buckets)
	row, i := 0, 0
	for f, feature := range b.Features {
		for range b.rowsOf(f) {
			for k := range int(b.Lengths[row]) {
				p, v := Route(b.IDs[i], b.Buckets, feature)
				out.Buckets[i], local[i], position[i] = ID(p), v, ID(k)
				out.Lengths[p*rows+row]++
				members[p] = append(members[p], i)
				i++
			}
			row++
		}
	}

	dest, width := 0, len(b.Weights)/max(n, 1)
	for p := range members {
		for _, i := range members[p] {
			out.IDs[dest], out.Positions[dest], out.Permute[i] = local[i], position[i], ID(dest)
			copy(out.Weights[dest*width:], b.Weights[i*width:(i+1)*width])
			dest++
		}
		out.Offsets[p+1] = int32(dest)
	}
	return out
}

func (b Batch[ID, L]) rowsOf(feature int) int {
	if b.BatchSizes == nil {
		return len(b.Lengths) / len(b.Features)
	}
	return int(b.BatchSizes[feature])
}

// Route returns the bucket of an id and its number there.
func Route[ID kernels.Integer](id ID, buckets int, f kernels.Feature) (bucket int, local ID) {
	mask := uint64(math.MaxUint64) >> (64 - 8*unsafe.Sizeof(id))
	u, w, size := uint64(id)&mask, uint64(buckets), uint64(f.BlockSize)
	blocks := cmp.Or(uint64(f.TotalBlocks), w)
	cuts := f.Boundaries
	find := func(x uint64) uint64 {
		return uint64(sort.Search(len(cuts), func(j int) bool { return uint64(cuts[j]) > x }) - 1)
	}

	var p, v uint64
	switch k := blocks / w; {
	case cuts == nil && u < size*blocks:
		p, v = u/(size*k), u%(size*k)
	case cuts == nil:
		p, v = u%blocks/k, u/blocks
	case size == 0:
		p, v = find(u%blocks*uint64(cuts[w])&mask/blocks), u/blocks
	case u < uint64(cuts[w]):
		p = find(u)
		v = u - uint64(cuts[p])
	default:
		p, v = u%w, u/w
	}
	if f.KeepIDs {
		v = u
	}
	return int(p), ID(v)
}
