package records

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddressTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		offsets, gapBits := []uint64{0}, 1+random.IntN(38)
		for range random.IntN(500) {
			offsets = append(offsets, offsets[len(offsets)-1]+1+random.Uint64N(1<<random.IntN(gapBits)))
		}
		span := offsets[len(offsets)-1] + 1
		table := newTable(int64(len(offsets)), span)
		table.use(make([]byte, table.size()))
		table.fill(slices.Values(offsets))

		var all []uint64
		for position, offset := range table.all {
			all = append(all, offset)
			got, found := table.position(offset)
			_, foundNext := table.position(min(offset+1, span-1))
			if !found || got != position || foundNext != slices.Contains(offsets, min(offset+1, span-1)) {
				t.Fatalf("offset %d of %v is at %d (%t), and the next is there: %t", offset, offsets, got, found, foundNext)
			}
		}
		require.Equal(t, offsets, all)
	}
}

// FuzzAddressTable takes any bytes for a table, as a disk that fails after opening might give.
func FuzzAddressTable(f *testing.F) {
	f.Add(uint8(40), uint32(1000), []byte{0xFF, 0xFF, 0xFF, 0xFF, 3, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, more uint8, gaps uint32, data []byte) {
		count := int64(more) + 1
		span := uint64(count) + uint64(gaps)
		table := newTable(count, span)
		whole := make([]byte, table.size())
		copy(whole, data)
		table.use(whole)
		for position, offset := range table.all {
			require.Less(t, position, int(count))
			if position, found := table.position(offset % span); found {
				require.Less(t, position, int(count))
			}
		}
	})
}
