package ssd

import (
	"math/rand/v2"
	"slices"
	"sync"
)

const features = 26

// A model is the size of the training workload.
type model struct {
	rows, hot int64 // of each feature: all, and those that the caches keep
	l1, l2    int
	samples   int
}

// id scatters ranks over a table. Those from hot on are cold.
func (m model) id(rank int64) int64 { return rank * 2654435761 % m.rows }

// A template is a batch of hot ids, drawn by a power law, 5 to 20 to a bag.
type template struct {
	ids      []int64
	offsets  []int32
	repeats  [features][]int32 // the positions of the ids that have come before
	distinct int
}

func (m model) templates(n int) []template {
	templates := make([]template, n)
	var wg sync.WaitGroup
	for i := range templates {
		wg.Go(func() { templates[i] = m.template(rand.New(rand.NewPCG(uint64(i), 1))) })
	}
	wg.Wait()
	return templates
}

func (m model) template(random *rand.Rand) template {
	t, ranks := template{offsets: []int32{0}}, rand.NewZipf(random, 1.05, 1, uint64(m.hot-1))
	for feature := range features {
		seen := make([]bool, m.hot)
		for range m.samples {
			for range 5 + random.IntN(16) {
				rank := ranks.Uint64()
				if seen[rank] {
					t.repeats[feature] = append(t.repeats[feature], int32(len(t.ids)))
				} else {
					seen[rank] = true
					t.distinct++
				}
				t.ids = append(t.ids, m.id(int64(rank)))
			}
			t.offsets = append(t.offsets, int32(len(t.ids)))
		}
	}
	return t
}

// withMisses returns the template's ids, with cold ones in place of repeats, such that they are the
// given share of the distinct ids. They are the next after *cursor, so long gone from the caches.
func (m model) withMisses(t *template, share float64, cursor *int64) []int64 {
	ids, cold := slices.Clone(t.ids), int(float64(t.distinct)*share/(1-share)/features)
	for _, repeats := range t.repeats {
		for i, position := range repeats[:min(cold, len(repeats))] {
			ids[position] = m.id(m.hot + (*cursor+int64(i))%(m.rows-m.hot))
		}
	}
	*cursor += int64(cold)
	return ids
}
