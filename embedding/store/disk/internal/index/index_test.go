package index

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

func newLogs(t *testing.T) *records.Logs {
	t.Helper()
	folder := simulated.New()
	layout, err := records.Open(folder, records.Catalogue{})
	require.NoError(t, err)
	return records.NewLogs(folder, layout, records.Catalogue{}, 2, 1<<20)
}

// TestTreeAgainstMap grows a tree to three levels, churns it, and empties it.
func TestTreeAgainstMap(t *testing.T) {
	random, logs := rand.New(rand.NewPCG(1, 2)), newLogs(t)
	want, height := map[store.Key]records.Address{}, 0
	var keys []store.Key // of want, in order
	var tree Tree
	for _, round := range []struct{ add, remove int }{{1, 0}, {100, 0}, {3000, 20}, {3, 3}, {200, 2000}, {9000, 0}, {10, 5000}, {0, 4500}, {0, math.MaxInt}, {5, 0}} {
		changes := NewMemtable()
		random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		removed := keys[:min(round.remove, len(keys))]
		changes.Put(removed, make([]records.Address, len(removed)))
		for _, key := range removed {
			delete(want, key)
		}
		for range round.add {
			// Many tables have a few rows and a leaf each, and a few have many.
			key := store.Key{Table: random.Uint32() >> (16 + 15*random.IntN(2)), ID: int64(random.Uint64()) >> random.IntN(64)}
			want[key] = records.Address(1 + random.Uint32())
			changes.Put([]store.Key{key}, []records.Address{want[key]})
		}
		var err error
		tree, err = tree.Update(t.Context(), logs, changes.Sorted(), 2)
		require.NoError(t, err)
		layout := logs.Layout()
		loaded, err := Load(layout, tree.Root())
		require.NoError(t, err)
		require.Equal(t, tree.DiskBytes(), loaded.DiskBytes())
		if len(want) > 0 {
			height = max(height, loaded.root.branch.level)
			require.LessOrEqual(t, loaded.pages(), int64(len(want)*11/10+1))
		}

		asked := slices.Concat(removed, slices.SortedFunc(maps.Keys(want), store.Key.Compare))
		keys = asked[len(removed):]
		leaves, got := make([]records.Address, len(asked)), make([]records.Address, len(asked))
		loaded.Leaves(asked, slices.Repeat([]bool{true}, len(asked)), leaves)
		require.NoError(t, Find(layout, asked, leaves, got))
		for i, key := range asked {
			if got[i] != want[key] {
				t.Fatalf("key %v has address %d, want %d", key, got[i], want[key])
			}
		}
		first, last := store.AllKeys()
		require.True(t, slices.Equal(keys, scanned(t, loaded, layout, first, last)))
		for range min(len(keys), 5) {
			i := random.IntN(len(keys))
			part := keys[i : i+1+random.IntN(len(keys)-i)]
			require.True(t, slices.Equal(part, scanned(t, tree, layout, part[0], part[len(part)-1])))
		}
	}
	require.Equal(t, 3, height)
	require.Equal(t, 1, tree.root.branch.level)
}

func scanned(t *testing.T, tree Tree, layout *records.Layout, first, last store.Key) (keys []store.Key) {
	t.Helper()
	require.NoError(t, tree.Scan(layout, first, last, func(entries []Entry) error {
		for _, e := range entries {
			keys = append(keys, e.Key())
		}
		return nil
	}))
	return keys
}

// FuzzPage takes any bytes for a page whose checksum is good.
func FuzzPage(f *testing.F) {
	var p page
	p.setLeaf([]Entry{{id: -5, Address: 1}, {id: 1 << 20, Address: 2}})
	f.Add(slices.Clone(p[:40]))
	p.setBranch(1, []child{{page: 1}, {first: store.Key{ID: 9}, page: 1}})
	f.Add(slices.Clone(p[:60]))
	for idSize := range 10 {
		for extra := range 2 {
			f.Add([]byte{0, byte(idSize), byte(leafCapacity(idSize) + extra), 0})
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var p page
		copy(p[:], data)
		if l, err := parseLeaf(p[:]); err == nil {
			for _, e := range l.appendTo(nil) {
				l.find(e.Key())
			}
		} else {
			require.ErrorIs(t, err, store.ErrCorrupt)
		}
		logs := newLogs(t)
		out, err := logs.Append(Pages)
		require.NoError(t, err)
		root := Root{Page: out.Add(p[:])} // at address 1, so it can name itself
		require.NoError(t, out.Close())
		tree, err := Load(logs.Layout(), root)
		if first, last := store.AllKeys(); err == nil {
			err = tree.Scan(logs.Layout(), first, last, func([]Entry) error { return nil })
		}
		require.ErrorIs(t, err, store.ErrCorrupt, "one page is no tree")
	})
}
