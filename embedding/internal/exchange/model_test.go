package exchange

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/kernels/pooling"
)

// The formulas are those of docs/sharding.md, with what a rank keeps for itself included.
func TestMessagesAreAsLongAsTheManualSays(t *testing.T) {
	const bags, length, width = 1000, 20, 128
	r, keys, offsets, distinct := rand.New(rand.NewPCG(1, 2)), []int64{}, []int32{0}, map[int64]bool{}
	for range bags {
		for range length {
			key := r.Int64N(8192)
			keys, distinct[key] = append(keys, key), true
		}
		keys = append(keys, -1)
		offsets = append(offsets, int32(len(keys)))
	}
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	s := acctest.Stream(t, a)
	in := input.Bags{Keys: acctest.Upload(t, s, keys), Offsets: acctest.Upload(t, s, offsets)}
	for _, ranks := range []int{8, 64, 512} {
		var routed Routed
		router := NewRouter(Model{Ranks: ranks, Widths: []int{width}})
		marks := router.Route(s, &routed, acctest.Alloc[Request](t, a, len(keys)), in, []input.Feature{{}}, []pooling.Feature{{Width: width, Stride: width}})
		require.NoError(t, s.Sync(t.Context()))
		router.Free()
		routed.Free()

		end, p := marks[ranks], float64(ranks)
		assert.EqualValues(t, 24*bags*length, int(end.Requests)*int(unsafe.Sizeof(Request{})))
		assert.EqualValues(t, width*len(distinct), Quad*end.RowQuads)
		assert.InEpsilon(t, width*bags*p*(1-math.Pow(1-1/p, length)), Quad*end.TermQuads, 0.01)
	}
}
