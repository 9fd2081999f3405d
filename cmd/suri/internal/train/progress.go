package train

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// modelName tells this model's commits from those of other programs, and of any
// later model whose rows mean something else.
const modelName = "suri/matrix-factorisation/1"

// A progress is the value that goes with each commit.
type progress struct {
	Model   string `json:"model"`
	Ratings string `json:"ratings"` // their digest
	Rows    int    `json:"rows"`
	Settings
	Epoch int `json:"epoch"`

	tables embedding.Config // as committed
}

func (p progress) encode() []byte {
	value, _ := json.Marshal(p) // fails only for a rate that is not finite, which the tables have refused
	return value
}

// StoredEpochs returns the number of epochs that [Run] would find done, or the
// error with which it would refuse to continue them.
func StoredEpochs(set *ratings.Set, cfg Config) (int, error) {
	p, err := resume(cfg, set)
	return p.Epoch, err
}

func readProgress(st store.Store) (p progress, err error) {
	commit, err := embedding.ReadCommit(st)
	if err != nil || commit == nil {
		return p, err
	}
	if json.Unmarshal(commit.Value, &p) != nil || p.Model != modelName || len(commit.Config.Tables) != tableCount {
		return progress{}, mismatchf("another program wrote it")
	}
	p.tables = commit.Config
	return p, nil
}

// resume returns where a run starts, if it may continue what the store holds.
func resume(cfg Config, set *ratings.Set) (progress, error) {
	want := progress{Model: modelName, Ratings: set.Digest(), Rows: len(set.Rows), Settings: cfg.Settings}
	stored, err := readProgress(cfg.Store)
	switch {
	case err != nil || stored.Epoch == 0:
		return want, err
	case stored.Settings != want.Settings:
		return want, mismatchf("it was trained with %s", stored.differences(want.Settings))
	case stored.Ratings != want.Ratings:
		return want, stored.otherRatings(set)
	case stored.Epoch > cfg.Epochs:
		return want, mismatchf("it has had %d epochs, more than the %d asked for", stored.Epoch, cfg.Epochs)
	}
	return stored, nil
}

func (p progress) otherRatings(set *ratings.Set) error {
	switch users, items := int(p.tables.Tables[userVectors].Rows), int(p.tables.Tables[itemVectors].Rows); {
	case p.Rows != len(set.Rows):
		return mismatchf("it was trained on other ratings (%d rows, and these are %d)", p.Rows, len(set.Rows))
	case users != set.Users || items != set.Items:
		return mismatchf("it was trained on other ratings (%d users and %d items, and these spell %d and %d)", users, items, set.Users, set.Items)
	}
	return mismatchf("it was trained on other ratings, or on these in another order")
}

// differences lists the settings in which s differs from other.
func (s Settings) differences(other Settings) string {
	var list []string
	for _, c := range []struct {
		name         string
		ours, theirs any
	}{
		{"dim", s.Dim, other.Dim},
		{"lr", s.LearningRate, other.LearningRate},
		{"batch", s.Batch, other.Batch},
		{"seed", s.Seed, other.Seed},
	} {
		if c.ours != c.theirs {
			list = append(list, fmt.Sprintf("--%s %v (not %v)", c.name, c.ours, c.theirs))
		}
	}
	return strings.Join(list, " and ")
}

func mismatchf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrMismatch, fmt.Sprintf(format, args...))
}
