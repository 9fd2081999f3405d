package train

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/kernels"
)

// scoringBatch is the number of items that are scored at a time. Only their rows need fit in memory.
const scoringBatch = 1024

// ErrNoModel reports a store in which no epoch has been committed.
var ErrNoModel = errors.New("no epoch has been committed")

// A Recommender predicts ratings from the last commit of a store, which it only reads.
type Recommender struct {
	set    *ratings.Set
	tables embedding.Config
}

// NewRecommender checks that st holds a model that [Run] trained on set.
func NewRecommender(set *ratings.Set, st store.Store) (*Recommender, error) {
	stored, err := readProgress(st)
	switch {
	case err != nil:
		return nil, err
	case stored.Epoch == 0:
		return nil, ErrNoModel
	case stored.Ratings != set.Digest():
		return nil, stored.otherRatings(set)
	}
	tables := stored.tables
	tables.Store, tables.L1Rows = st, tableCount*scoringBatch
	return &Recommender{set, tables}, nil
}

// A Prediction is the rating that a user would give an item, in the units of the ratings.
type Prediction struct {
	Item   int32
	Rating float64
}

// Best returns up to n items that the user has not rated, best first. Ties go to the lower item.
func (r *Recommender) Best(ctx context.Context, a acc.Accelerator, user int32, n int) (best []Prediction, err error) {
	data := unrated(r.set, user)
	count := len(data.examples)
	if count == 0 {
		return nil, nil
	}
	m, err := newModel(ctx, a, data, r.tables, scoringBatch)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, m.close()) }()
	if _, err := m.pass(ctx, data.training, m.release); err != nil {
		return nil, err
	}

	var scratch kernels.Scratch
	defer scratch.Free()
	kernels.SortPairs(m.s, &scratch, m.residuals, m.order, m.residuals, m.order)
	n = min(n, count)
	scores, picks := make([]float32, n), make([]int32, n)
	acc.Download(m.s, scores, m.residuals.Slice(count-n, count))
	acc.Download(m.s, picks, m.order.Slice(count-n, count))
	if err := m.s.Sync(ctx); err != nil {
		return nil, err
	}
	for i, pick := range slices.Backward(picks) {
		best = append(best, Prediction{data.examples[pick].item, data.mean + data.unit*float64(scores[i])})
	}
	return best, nil
}

// unrated returns an example for each item that the user has not rated, from the last item down, in the
// units that set was trained in. Their targets are zero, so their residuals are predictions.
func unrated(set *ratings.Set, user int32) *dataset {
	rated := make([]bool, set.Items)
	for _, r := range set.Rows {
		if r.User == user {
			rated[r.Item] = true
		}
	}
	d := split(set)
	d.examples, d.training, d.test = nil, nil, nil
	for item := range slices.Backward(rated) {
		if !rated[item] {
			d.training = append(d.training, int32(len(d.examples)))
			d.examples = append(d.examples, example{user: user, item: int32(item)})
		}
	}
	return d
}
