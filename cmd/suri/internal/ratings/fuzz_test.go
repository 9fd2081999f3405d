package ratings

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRead checks that any input gives an error or a well-formed set, which
// reads back the same from a clean file.
func FuzzRead(f *testing.F) {
	for _, file := range sameAsClean {
		f.Add(file, "")
	}
	for _, c := range refusals {
		f.Add(c.file, "")
	}
	f.Add(clean, "2,userId,4")

	f.Fuzz(func(t *testing.T, file, spec string) {
		var want Columns
		if want.Set(spec) != nil {
			want = Columns{}
		}
		set, err := Read(strings.NewReader(file), want)
		if err != nil {
			require.Less(t, len(err.Error()), 64<<10, "a message must not echo a whole file")
			return
		}
		requireWellFormed(t, set)

		again, err := Read(strings.NewReader(format(set)), Columns{})
		require.NoError(t, err)
		require.Equal(t, set.Rows, again.Rows)
	})
}

// requireWellFormed checks that ids are numbered in order of first appearance.
func requireWellFormed(t *testing.T, set *Set) {
	t.Helper()
	require.NotEmpty(t, set.Rows)
	users, items := 0, 0
	for _, r := range set.Rows {
		if r.User < 0 || int(r.User) > users || r.Item < 0 || int(r.Item) > items || !(math.Abs(r.Value) <= MaxRating) {
			t.Fatalf("%+v follows %d users and %d items", r, users, items)
		}
		users, items = max(users, int(r.User)+1), max(items, int(r.Item)+1)
	}
	require.Equal(t, [2]int{users, items}, [2]int{set.Users, set.Items})
}

func format(set *Set) string {
	var b strings.Builder
	b.WriteString("user,item,rating\n")
	for _, r := range set.Rows {
		fmt.Fprintf(&b, "%d,%d,%v\n", r.User, r.Item, r.Value)
	}
	return b.String()
}
