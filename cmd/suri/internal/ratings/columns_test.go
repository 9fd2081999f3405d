package ratings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readColumns(t *testing.T, file, spec string) (*Set, error) {
	t.Helper()
	var want Columns
	require.NoError(t, want.Set(spec))
	return Read(strings.NewReader(file), want)
}

func TestAmbiguousColumnsAreShownAndCanBeChosen(t *testing.T) {
	for _, c := range []struct{ file, spec string }{
		{rewrite("%[1]s,%[3]s,%[2]s"), "1,3,2"},
		{rewrite("%[1]s,%[2]s,%[4]s,%[3]s"), "1,2,4"},
		{rewrite("1,%s,%s,%s"), "2,3,4"},
		{rewrite("%[1]s,,%[3]s,i%[2]s"), "1,4,3"},
		{rewrite("%[1]s,%[2]s,Up,%[3]s"), "1,2,4"},
		{"user,item,rating,Rating\n" + rewrite("%s,%s,1,%s"), "user,item,Rating"},
		{"user,item,year,liking\n" + rewrite("%s,%s,1999,%s"), "USER, 2, Liking"},
		{"Export\nmovie,who,how much\n" + rewrite("%[2]s,%[1]s,%[3]s"), "who,movie,how_much"},
		{"a;b;qualit\xe9;d\n" + rewrite("%s;%s;%s;1"), "a,b,Qualité"},
	} {
		_, err := Read(strings.NewReader(c.file), Columns{})
		require.ErrorAs(t, err, new(*ColumnsError), c.file)
		assert.Contains(t, err.Error(), `"2.5" "4.0" "0"`)

		set, err := readColumns(t, c.file, c.spec)
		require.NoError(t, err, c.file)
		assert.Equal(t, cleanRows, set.Rows, c.file)
	}
}

func TestTimesAreNotTakenForRatings(t *testing.T) {
	_, err := Read(strings.NewReader("user,item,when\n"+rewrite("%[1]s,%[2]s,%[4]s")), Columns{})
	assert.EqualError(t, err, `cannot tell which columns hold the user, the item and the rating; the file has:
  column 1 ("user"): "7" "7" "12"
  column 2 ("item"): "31" "8" "31"
  column 3 ("when"): "964982703" "964981247" "964982224"`)
}

func TestColumnsThatAreNotThere(t *testing.T) {
	for spec, want := range map[string]string{
		"userId,film,rating": `there is no column "film" for the item`,
		"1,2,5":              `there is no column "5" for the rating`,
		"1,userId,3":         "column 1 was asked for twice",
	} {
		_, err := readColumns(t, clean, spec)
		require.ErrorAs(t, err, new(*ColumnsError))
		assert.ErrorContains(t, err, want)
	}
	for _, spec := range []string{"", "1,2", "1,2,3,4", "0,1,2", "a,,c", "1,2,-3"} {
		assert.Error(t, new(Columns).Set(spec), spec)
	}
}
