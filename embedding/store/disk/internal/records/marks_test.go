package records

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
)

// TestCompactionKeepsWhatIsMarked thins a log out, round after round, with windows over none of it,
// some and all.
func TestCompactionKeepsWhatIsMarked(t *testing.T) {
	for _, memory := range []int64{0, 200, 1 << 20} {
		folder, random := simulated.New(), rand.New(rand.NewPCG(1, 2))
		logs := NewLogs(folder, newLayout(nil, nil), Catalogue{}, 1, 600)
		var kept []Address
		for range 12 {
			log, err := logs.Append(Kind{Width: 8})
			require.NoError(t, err)
			for range 500 {
				kept = append(kept, log.Add(binary.LittleEndian.AppendUint64(nil, uint64(log.next))))
			}
			require.NoError(t, log.Close())
			dropped := kept[0]
			kept = slices.DeleteFunc(kept[1:], func(Address) bool { return random.IntN(2) == 0 })

			sealed, before := logs.Seal(false), logs.Layout()
			marks, err := NewMarks(before, sealed, memory)
			require.NoError(t, err)
			require.NoError(t, marks.Mark(kept))
			census, err := marks.Count()
			require.NoError(t, err)
			c, err := logs.Compact(t.Context(), census.Plan(0, logs.SegmentSize()), 2)
			require.NoError(t, err)
			c.Install()
			require.NoError(t, c.RemoveOld())
			c.Close()

			require.Equal(t, folder.Bytes(), logs.Bytes())
			check := func(addresses []Address, layout *Layout) error {
				return layout.Read(addresses, func(i int, payload []byte) error {
					if got := Address(binary.LittleEndian.Uint64(payload)); got != addresses[i] {
						t.Fatalf("record %d is at address %d", got, addresses[i])
					}
					return nil
				})
			}
			require.NoError(t, check(kept, logs.Layout()))
			require.ErrorIs(t, check([]Address{dropped}, logs.Layout()), store.ErrCorrupt)
			require.NoError(t, check([]Address{dropped}, before), "an older layout still has it")
		}
	}
}
