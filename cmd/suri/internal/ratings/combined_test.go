package ratings

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/suri/suri/internal/runtime/race"
)

var combinations = flag.Int("combinations", 200, "how many random forms of a file to read")

// A form is one way of saving ratings: a random choice of every aspect.
type form struct {
	sep, lineEnd, title  string
	headings             []string // nil if there is no header
	userID, itemID       string   // formats for a number
	scale, shift         float64
	extra                []string // formats of further columns, for the row's number
	quoted, decimalComma bool
	blankRows, gzip      bool
	encoding             string
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomForm(r *rand.Rand) form {
	ids := []string{"%d", "%d", "%08d", "u%d", "Zoë-%x", "3402823669209384634633746%d"}
	f := form{
		sep: oneOf(r, ",", "\t", ";", " ", "::"), lineEnd: oneOf(r, "\n", "\r\n", "\r"),
		title:  oneOf(r, "", "", "Ratings", "Export of 3 March 2024", "Survey; wave 2, final", "Bewertungen für 2024\n"),
		userID: oneOf(r, ids...), itemID: oneOf(r, ids...),
		scale: oneOf(r, 1.0, 1, 2, 20, 0.25), shift: oneOf(r, 0.0, 0, -0.5, -3),
		quoted: r.IntN(3) == 0, blankRows: r.IntN(3) == 0, gzip: r.IntN(4) == 0,
		encoding: oneOf(r, "UTF-8", "UTF-8 with mark", "UTF-16", "Latin-1"),
	}
	f.decimalComma = r.IntN(2) == 0 && (f.sep != "," || f.quoted)
	for range r.IntN(3) {
		f.extra = append(f.extra, oneOf(r, "96498%04d", "2024-01-31T10:00:%02d", "tag%d", "Heat, part %d; a \"cut\"", "%.0s"))
	}
	if spell := oneOf(r, nil, nil, strings.Clone, strings.ToUpper, strings.ToLower); spell != nil {
		f.headings = strings.Fields(spell(oneOf(r, "userId movieId rating", "User Item Score") + " when what"))[:3+len(f.extra)]
	}
	return f
}

func (f form) join(fields []string) string {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if f.quoted || strings.Contains(field, f.sep) || strings.Contains(field, `"`) || field == "" && f.sep == " " {
			fields[i] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
		}
	}
	return strings.Join(fields, f.sep)
}

func (f form) value(r Rating) float64 { return (r.Value + f.shift) * f.scale }

// save writes the rows in form f, with spoil applied to row bad, and returns the line of that row.
func (f form) save(rows []Rating, bad int, spoil func([]string) []string) (file string, line int) {
	var lines []string
	if f.title != "" {
		lines = strings.Split(f.title, "\n")
	}
	if f.headings != nil {
		lines = append(lines, f.join(f.headings))
	}
	for i, r := range rows {
		fields := []string{fmt.Sprintf(f.userID, r.User), fmt.Sprintf(f.itemID, r.Item), strconv.FormatFloat(f.value(r), 'f', -1, 64)}
		if f.decimalComma {
			fields[rating] = strings.Replace(fields[rating], ".", ",", 1)
		}
		for _, format := range f.extra {
			text, _, _ := strings.Cut(fmt.Sprintf(format, i), "%!")
			fields = append(fields, text)
		}
		if f.blankRows && i%7 == 1 {
			lines = append(lines, "")
		}
		if i == bad {
			fields, line = spoil(fields), len(lines)+1
		}
		lines = append(lines, f.join(fields))
	}
	file = strings.Join(lines, f.lineEnd) + f.lineEnd
	switch f.encoding {
	case "UTF-8 with mark":
		file = "\ufeff" + file
	case "UTF-16":
		file = encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), file)
	case "Latin-1":
		file = encode(charmap.ISO8859_1, file)
	}
	if f.gzip {
		file = zip(file)
	}
	return file, line
}

// read follows the advice of a ColumnsError, which only a file without a header may give.
func (f form) read(file string) (*Set, error) {
	set, err := Read(strings.NewReader(file), Columns{})
	if _, ok := errors.AsType[*ColumnsError](err); ok && f.headings == nil {
		return Read(strings.NewReader(file), Columns{[roles]string{"1", "2", "3"}})
	}
	return set, err
}

// forEachForm gives test random forms, each with a run of MovieLens's ratings, or else of generated ones.
func forEachForm(t *testing.T, test func(r *rand.Rand, f form, rows []Rating)) {
	t.Helper()
	if race.Enabled {
		t.Skip("slow under the race detector, and the reader starts no goroutine")
	}
	all := Generate(1, 5000, 50, 400)
	if file, err := os.Open(filepath.Join(os.Getenv("SURI_TESTDATA"), "data", "ml-latest-small", "ratings.csv")); err == nil {
		defer file.Close()
		all, err = Read(file, Columns{})
		require.NoError(t, err)
	}
	for seed := range *combinations {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		n := oneOf(r, 10, 10, 10, 10, 40, 40, 40, 40, 200, 1100)
		test(r, randomForm(r), all.Rows[r.IntN(len(all.Rows)-n):][:n])
	}
}

func TestCombinedFormsGiveTheSameRatings(t *testing.T) {
	forEachForm(t, func(_ *rand.Rand, f form, rows []Rating) {
		users, items := map[int32]int32{}, map[int32]int32{}
		renumber := func(seen map[int32]int32, id int32) int32 {
			seen[id] = cmp.Or(seen[id], int32(len(seen))+1)
			return seen[id] - 1
		}
		var want []Rating
		for _, r := range rows {
			want = append(want, Rating{renumber(users, r.User), renumber(items, r.Item), f.value(r)})
		}
		file, _ := f.save(rows, -1, nil)
		if set, err := f.read(file); assert.NoError(t, err, "%#v", f) {
			assert.True(t, slices.Equal(want, set.Rows), "%#v gave %d of %d rows; notes: %q", f, len(set.Rows), len(want), set.Notes)
		}
	})
}

func TestABadRowIsReportedInEveryForm(t *testing.T) {
	put := func(r role, text string) func([]string) []string {
		return func(fields []string) []string { return slices.Replace(fields, int(r), int(r)+1, text) }
	}
	forEachForm(t, func(r *rand.Rand, f form, rows []Rating) {
		spoil := oneOf(r, put(rating, "good"), put(rating, ""), put(rating, "NaN"), put(user, ""), put(item, ""),
			func(fields []string) []string { return fields[:2] })
		file, line := f.save(rows, oneOf(r, 0, 1, r.IntN(len(rows)), len(rows)-1), spoil)
		if set, err := f.read(file); err == nil {
			t.Errorf("%#v: line %d passed; notes: %q", f, line, set.Notes)
		} else {
			assert.ErrorContains(t, err, fmt.Sprintf("line %d:", line), "%#v", f)
		}
	})
}
