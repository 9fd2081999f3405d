package ratings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
)

// A table is the start of a file, split into the parts that show its layout.
type table struct {
	sep    separator
	header record // without fields if there is none
	rows   []record
	width  int   // the usual number of fields in a row
	usable int   // the records that could be ratings
	err    error // of the first record that could not be split
}

var errNoRatings = errors.New("the file holds no ratings")

// findTable works out the separator of the sample, its header, and where its rows begin.
func findTable(sample []line, want Columns) (*table, error) {
	if len(sample) == 0 {
		return nil, errNoRatings
	}
	t := chooseSeparator(sample, want)
	named := slices.IndexFunc(t.rows, want.isHeader)
	if named < 0 && t.usable == 0 {
		return nil, cmp.Or(t.err, fmt.Errorf("found no row with a user, an item and a numeric rating; line %d is %s",
			sample[0].number, quote(sample[0].text)))
	}
	start := t.firstRow()
	switch {
	case named >= 0 && !slices.ContainsFunc(t.rows[:named], t.isPlainRow):
		t.header, start = t.rows[named], named+1
	case named >= 0: // files were joined, and the first had no header
		t.header = t.rows[named]
	case start > 0 && numbers(t.rows[start-1]) == 0 && t.rows[start-1].filled() >= max(int(roles), t.rows[start].filled()):
		t.header = t.rows[start-1]
	}
	if t.sep == spaces && t.header.field(0) == "#" {
		t.header.fields = t.header.fields[1:]
	}
	if t.rows = t.rows[start:]; len(t.rows) == 0 {
		return nil, cmp.Or(t.err, fmt.Errorf("%w below its header", errNoRatings))
	}
	return t, nil
}

// chooseSeparator prefers a separator that reveals a header, and otherwise takes
// the first that splits nearly as many lines into rows as any other.
func chooseSeparator(sample []line, want Columns) *table {
	var tables []*table
	most := 0
	for i, sep := range separators {
		tables = append(tables, split(sample, sep))
		most = max(most, tables[i].usable)
	}
	i := slices.IndexFunc(tables, func(t *table) bool { return 2*t.usable >= most-1 && slices.ContainsFunc(t.rows, want.isHeader) })
	if i < 0 {
		i = slices.IndexFunc(tables, func(t *table) bool { return 4*t.usable >= 3*most })
	}
	return tables[i]
}

// split returns a table whose rows are all the records of the sample that can be split at sep.
func split(sample []line, sep separator) *table {
	t, widths := &table{sep: sep}, map[int]int{}
	for records := newRecordReader(sep, sample, nil); ; {
		rec, err := records.next()
		if errors.Is(err, io.EOF) {
			return t
		} else if t.err = cmp.Or(t.err, err); err != nil {
			continue
		}
		t.rows = append(t.rows, record{rec.line, slices.Clone(rec.fields)})
		if n := len(rec.fields); n >= int(roles) && numbers(rec) > 0 {
			t.usable++
			if widths[n]++; widths[n] > widths[t.width] {
				t.width = n
			}
		}
	}
}

var digitRun = regexp.MustCompile(`[0-9]+`)

// firstRow returns the index of the first record that was meant as a row. A bad
// first row must count, or it would be skipped as a title instead of reported.
func (t *table) firstRow() int {
	pattern := func(id string) string { return digitRun.ReplaceAllLiteralString(id, "0") } // one for u7 and u12
	users, items, worded := map[string]int{}, map[string]int{}, 0
	for _, r := range t.rows {
		users[pattern(r.field(0))]++
		items[r.field(1)]++
		if t.isProse(r) {
			worded++
		}
	}
	textIDs := !t.mostly(0, isNumber)
	return max(0, slices.IndexFunc(t.rows, func(r record) bool {
		switch user, item := r.field(0), r.field(1); {
		case len(r.fields) > 1 && isNumber(user), textIDs && user != "" && user[0] != '#' && users[pattern(user)] > 1:
			return true
		case len(r.fields) != t.width, t.isProse(r) && 2*worded < len(t.rows):
			return false
		default:
			return numbers(r) > 1 || numbers(r) > 0 && (textIDs || user == "" && item != "") ||
				textIDs && item != "" && items[item] > 1 || slices.ContainsFunc(r.fields, isMissing) || slices.ContainsFunc(r.fields, isSheetError)
		}
	}))
}

// isProse reports whether r begins like "Ratings for 2024", which has the form of a row when it is split at its spaces.
func (t *table) isProse(r record) bool {
	return t.sep == spaces && r.field(0) != "" && r.field(1) != "" && !digitRun.MatchString(r.field(0)+r.field(1))
}

// isPlainRow reports whether r is ratings beyond doubt, and not a title with a date in it.
func (t *table) isPlainRow(r record) bool {
	return len(r.fields) == t.width && numbers(r) > 1 && !t.isProse(r)
}

// mayBeTitle reports whether the first row could as well be a title. That is so where ids are words
// too, and the row's rating lies outside the range of the others.
func (t *table) mayBeTitle(column int) bool {
	first, _ := parseNumber(t.rows[0].field(column))
	above, below := false, false
	for _, r := range t.rows[1:] {
		value, _ := parseNumber(r.field(column))
		above, below = above || value >= first, below || value <= first
	}
	return above != below && t.header.fields == nil && t.isProse(t.rows[0])
}

// mayBeColumnNumbers reports whether the first row is 0, 1, 2 and so on, which pandas writes over columns without names.
func (t *table) mayBeColumnNumbers() bool {
	for c, field := range t.rows[0].fields {
		if field != strconv.Itoa(c) {
			return false
		}
	}
	return t.header.fields == nil
}

func numbers(r record) (n int) {
	for _, field := range r.fields {
		if isNumber(field) {
			n++
		}
	}
	return n
}

// values returns what column c holds in the rows of the sample, empty cells aside.
func (t *table) values(c int) (values []string) {
	for _, r := range t.rows {
		if v := r.field(c); v != "" {
			values = append(values, v)
		}
	}
	return values
}

// mostly reports whether column c has values, and at least half of them pass the test.
func (t *table) mostly(c int, test func(string) bool) bool {
	values := t.values(c)
	total := len(values)
	return total > 0 && 2*len(slices.DeleteFunc(values, test)) <= total
}
