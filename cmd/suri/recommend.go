package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
	"golang.org/x/text/unicode/norm"

	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/cmd/suri/internal/train"
	"github.com/suri/suri/embedding/store"
)

func init() {
	register(&command{
		name:     "recommend",
		summary:  "list the best items that a user has not rated",
		operands: "FILE",
		maxArgs:  1,
		details: `
Predicts a user's rating of each item in FILE that they have not rated, and lists
the best. FILE holds the ratings that "suri train" made the model from, in any form
that it reads; - means standard input. The store is only read.`,
		example: `
suri train ratings.csv --store model
suri recommend ratings.csv --store model --user 42 --top 5`,
		define: func(flags *pflag.FlagSet) action {
			j := new(recommendJob)
			flags.Func("store", "read the model from `DIR` or valkey://HOST:PORT (required)", j.store.Set)
			flags.StringVar(&j.user, "user", "", "the user's `ID`, as FILE spells it (required)")
			flags.IntVar(&j.top, "top", 10, "list the best `N` items")
			flags.Func("columns", columnsUsage, j.columns.Set)
			flags.BoolVar(&j.json, "json", false, "print one JSON object")
			return j.run
		},
	})
}

// A recommendJob is what a "suri recommend" command line asks for.
type recommendJob struct {
	store   location
	user    string
	top     int
	columns ratings.Columns
	json    bool
}

// A recommendation is the outcome of "suri recommend".
type recommendation struct {
	User  string       `json:"user"`
	Items []scoredItem `json:"items"`
}

type scoredItem struct {
	Item  string  `json:"item"`
	Score float64 `json:"score"`
}

func (j *recommendJob) validate(args []string) error {
	switch {
	case len(args) == 0:
		return usageErrorf("name the FILE of ratings that the model was trained on")
	case j.store == "":
		return usageErrorf("--store is required, to say where the model is")
	case j.user == "":
		return usageErrorf("--user is required")
	}
	return cmp.Or(j.store.check("--store"), atLeast("top", j.top, 1))
}

func (j *recommendJob) run(ctx context.Context, con console, args []string) error {
	j.user = strings.TrimSpace(j.user) // as the file's ids are
	if err := j.validate(args); err != nil {
		return err
	}
	set, err := loadRatings(ctx, con, args, j.columns)
	if err != nil {
		return err
	}
	best, err := j.recommend(ctx, set)
	switch {
	case errors.Is(err, store.ErrMismatch), errors.Is(err, train.ErrNoModel):
		return fmt.Errorf("%s has no model of these ratings: %w. Give the FILE, --columns and --store that suri train was given", j.store, err)
	case err != nil:
		return err
	case len(best) == 0:
		fmt.Fprintf(con.stderr, "user %q has rated every item\n", j.user)
	}

	r := recommendation{User: j.user, Items: []scoredItem{}}
	for _, p := range best {
		r.Items = append(r.Items, scoredItem{set.ItemIDs[p.Item], p.Rating})
	}
	if j.json {
		return printJSON(con.stdout, r)
	}
	return r.print(con.stdout)
}

func (j *recommendJob) recommend(ctx context.Context, set *ratings.Set) ([]train.Prediction, error) {
	st, err := j.store.openModel(ctx)
	if err != nil {
		return nil, err
	}
	defer st.Close()
	model, err := train.NewRecommender(set, st)
	if err != nil {
		return nil, err
	}
	user := slices.Index(set.UserIDs, j.user)
	if user < 0 { // an accent may be a character of its own, which looks the same
		user = slices.IndexFunc(set.UserIDs, func(id string) bool { return norm.NFC.String(id) == norm.NFC.String(j.user) })
	}
	if user < 0 {
		return nil, fmt.Errorf("the ratings have no user %q; ids are compared as text, and the first is %.60q", j.user, set.UserIDs[0])
	}
	a, err := auto.Open()
	if err != nil {
		return nil, err
	}
	defer a.Close()
	return model.Best(ctx, a, int32(user), j.top)
}

func (r recommendation) print(w io.Writer) error {
	table := newTable(w)
	fmt.Fprint(table, "item\tpredicted rating\n")
	for _, s := range r.Items {
		if strings.ContainsFunc(s.Item, unicode.IsControl) { // such as a tab or a line end
			s.Item = strconv.Quote(s.Item)
		}
		fmt.Fprintf(table, "%s\t%#.4g\n", s.Item, s.Score)
	}
	return table.Flush()
}
