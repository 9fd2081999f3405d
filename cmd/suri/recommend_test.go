package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first release wrote this model, with --dim 3 --batch 16 --epochs 2 --lr 0.3. Never write it again.
const (
	firstModel   = "testdata/v1/model"
	firstRatings = "testdata/v1/ratings.csv"
)

// copyOfFirstModel returns a folder that a test may change.
func copyOfFirstModel(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(firstModel)))
	return dir
}

func recommended(t *testing.T, stdin string, args ...string) (r recommendation) {
	t.Helper()
	got := suri(t, stdin, append([]string{"recommend", "--json"}, args...)...)
	require.Equal(t, exitOK, got.status, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &r))
	return r
}

func TestRecommendFromTheFirstRelease(t *testing.T) {
	dir := copyOfFirstModel(t)
	before := snapshot(t, dir)
	args := []string{"recommend", firstRatings, "--store", dir, "--user", "ann", "--top", "2"}
	assert.Equal(t, "item     predicted rating\nfilm 14  4.543\nfilm 03  2.256\n", suri(t, "", args...).stdout)
	assert.Regexp(t, `^{"user":"ann","items":\[{"item":"film \d\d","score":[\d.]+},{.*}\]}\n$`, suri(t, "", append(args, "--json")...).stdout)
	assert.Equal(t, before, snapshot(t, dir))
}

func TestRecommendListsWhatIsUnrated(t *testing.T) {
	file, dir := smallRatings(1), t.TempDir()
	s := trained(t, file, smallRun("--store", dir)...)
	all := recommended(t, file, "-", "--store", dir, "--user", "u3", "--top", "1000000").Items
	assert.True(t, slices.IsSortedFunc(all, func(a, b scoredItem) int { return cmp.Compare(b.Score, a.Score) }))
	for item := range s.Items {
		id := fmt.Sprint("i", item)
		listed := slices.ContainsFunc(all, func(s scoredItem) bool { return s.Item == id })
		assert.NotEqual(t, strings.Contains(file, "\nu3,"+id+","), listed, id)
	}

	resaved := strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n", "user", "who").Replace(file)
	assert.Equal(t, recommendation{"u3", all[:10]}, recommended(t, resaved, "-", "--store", dir, "--user", "u3", "--columns", "who,2,3"))

	decomposed := strings.ReplaceAll(file, "\nu3,", "\nZoe\u0308,")
	assert.Equal(t, all[:10], recommended(t, decomposed, "-", "--store", dir, "--user", "Zo\u00eb").Items)
}

func TestRecommendToOneWhoHasRatedEverything(t *testing.T) {
	file, dir := "user,item,rating\nann,up,5\nann,\"i\tt\",1\nbob,up,4\n", t.TempDir()
	trained(t, file, smallRun("--store", dir)...)
	got := suri(t, file, "recommend", "-", "--store", dir, "--user", "ann", "--json")
	assert.Equal(t, `{"user":"ann","items":[]}`+"\n", got.stdout)
	assert.Contains(t, got.stderr, "has rated every item")
	assert.Contains(t, suri(t, file, "recommend", "-", "--store", dir, "--user", "bob").stdout, `"i\tt"`)
}

func TestRecommendRefusesBadInputAndChangesNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "model"), os.DirFS(firstModel)))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "empty"), 0o700))
	untrained, err := location(filepath.Join(dir, "untrained")).open(t.Context())
	require.NoError(t, err)
	require.NoError(t, untrained.Close())
	text, err := os.ReadFile(firstRatings)
	require.NoError(t, err)
	before := snapshot(t, dir)

	for _, c := range []struct {
		stdin, args string
		status      int
		want        string
	}{
		{"", "FILE --store DIR/model --user Ann", exitFailure, `no user "Ann"`},
		{smallRatings(1), "- --store DIR/model --user ann", exitFailure, `trained on other ratings \(53 rows, and these are 1000\)`},
		{strings.Replace(string(text), ",4\n", ",5\n", 1), "- --store DIR/model --user ann", exitFailure, "trained on other ratings"},
		{strings.Replace(string(text), "film", "Film", 1), "- --store DIR/model --user ann", exitFailure, "5 users and 16 items, and these spell 5 and 17"},
		{"", "FILE --store DIR/none --user ann", exitFailure, "not a store"},
		{"", "FILE --store DIR/empty --user ann", exitFailure, "not a store"},
		{"", "FILE --store DIR/untrained --user ann", exitFailure, "no epoch has been committed"},
		{"", "DIR/none.csv --store DIR/model --user ann", exitFailure, "cannot read"},
		{"", "--store DIR/model --user ann", exitUsage, "name the FILE"},
		{"", "FILE --user ann", exitUsage, "--store is required"},
		{"", "FILE --store DIR/model", exitUsage, "--user is required"},
		{"", "FILE --store DIR/model --user ann --top 0", exitUsage, "--top cannot be 0"},
		{"", "FILE --store localhost:6379 --user ann", exitUsage, "looks like an address"},
	} {
		args := strings.Fields("recommend " + c.args)
		for i, arg := range args {
			args[i] = strings.NewReplacer("DIR", dir, "FILE", firstRatings).Replace(arg)
		}
		got := suri(t, c.stdin, args...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Regexp(t, c.want, got.stderr, c.args)
		assert.Empty(t, got.stdout, c.args)
	}
	assert.Equal(t, before, snapshot(t, dir))
}
