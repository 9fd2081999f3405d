package train

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/embedding/store"
)

// trainedModel returns a read-only store with a model of set, and that model's rows.
func trainedModel(t *testing.T, set *ratings.Set) (store.Store, plainModel) {
	t.Helper()
	a, memory, cfg := acctest.Open(t, acctest.Target{Open: auto.Open}), store.NewMemory(), smallConfig()
	cfg.Store, cfg.Commit, cfg.Epochs, cfg.L1Rows = memory, true, 1, 0
	_, err := Run(t.Context(), a, set, cfg)
	require.NoError(t, err)
	m, err := openModel(t.Context(), a, split(set), cfg)
	require.NoError(t, err)
	defer func() { assert.NoError(t, m.close()) }()
	snapshot, err := memory.Snapshot(t.Context())
	require.NoError(t, err)
	return snapshot, readModel(t, m)
}

func requireBestMatchesPlainGo(t *testing.T, a acc.Accelerator, set *ratings.Set, st store.Store, plain plainModel) {
	t.Helper()
	const user = 1
	r, err := NewRecommender(set, st)
	require.NoError(t, err)
	best, err := r.Best(t.Context(), a, user, set.Items)
	require.NoError(t, err)
	require.True(t, slices.IsSortedFunc(best, func(a, b Prediction) int { return cmp.Or(cmp.Compare(b.Rating, a.Rating), cmp.Compare(a.Item, b.Item)) }))

	want, got, data := map[int32]float64{}, map[int32]float64{}, split(set)
	for item := range int32(set.Items) {
		score := plain[userBiases][user].weights[0] + plain[itemBiases][item].weights[0]
		for d, u := range plain[userVectors][user].weights {
			score += u * plain[itemVectors][item].weights[d]
		}
		want[item] = data.mean + data.unit*score
	}
	for _, row := range set.Rows {
		if row.User == user {
			delete(want, row.Item)
		}
	}
	for _, p := range best {
		got[p.Item] = p.Rating
	}
	require.Len(t, best, len(want))
	require.InDeltaMapValues(t, want, got, 1e-5)
}

func TestBestMatchesPlainGo(t *testing.T) {
	set := ratings.Generate(1, 100, 8, 60)
	st, plain := trainedModel(t, set)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) { requireBestMatchesPlainGo(t, a, set, st, plain) })
}

func TestBestOfMoreItemsThanTheCacheHolds(t *testing.T) {
	set := &ratings.Set{Users: 50, Items: 3*scoringBatch + 7}
	for item := range int32(set.Items) {
		set.Rows = append(set.Rows, ratings.Rating{User: item % 50, Item: item, Value: float64(item % 7)})
	}
	st, plain := trainedModel(t, set)
	requireBestMatchesPlainGo(t, acctest.Open(t, acctest.Target{Open: auto.Open}), set, st, plain)
}
