package ratings

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A table is the start of a file, split into the parts that show its layout.
type table struct {
	sep    separator
	title  []record // what stands above the header, or above the rows
	header *record  // nil if there is none
	rows   []record // never empty
	width  int      // the usual number of fields in a row
}

var errNoRatings = errors.New("the file holds no ratings")

// findTable works out the separator of the sample and where its rows begin.
func findTable(sample []line, want Columns) (*table, error) {
	if len(sample) == 0 {
		return nil, errNoRatings
	}
	sep, records := chooseSeparator(sample, want)
	width, _ := usualWidth(records)
	named := slices.IndexFunc(records, want.isHeader)
	if named < 0 && width == 0 {
		return nil, fmt.Errorf("found no row with a user, an item and a numeric rating; line %d is %s",
			sample[0].number, quote(sample[0].text))
	}

	t := &table{sep: sep, width: width}
	start := t.firstRow(records)
	switch {
	case named >= 0 && !t.holdsRows(records[:named]):
		t.title, t.header, t.rows = records[:named], &records[named], records[named+1:]
	case named >= 0: // files were joined, and the first had no header
		t.title, t.header, t.rows = records[:start], &records[named], records[start:]
	case start > 0 && numbers(records[start-1]) == 0 && records[start-1].filled() >= max(int(roles), records[start].filled()):
		t.title, t.header, t.rows = records[:start-1], &records[start-1], records[start:]
	default:
		t.title, t.rows = records[:start], records[start:]
	}
	if len(t.rows) == 0 {
		return nil, t.whyEmpty(sample)
	}
	if h := t.header; h != nil && sep == spaces && h.fields[0] == "#" {
		h.fields = h.fields[1:]
	}
	return t, nil
}

// whyEmpty explains a header with no rows below it: perhaps none could be split.
func (t *table) whyEmpty(sample []line) error {
	reader := recordReader{lines: &lineReader{ahead: sample}, sep: t.sep}
	for range sample {
		if _, err := reader.next(); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return fmt.Errorf("%w below its header", errNoRatings)
}

// chooseSeparator prefers a separator that reveals a header, and otherwise takes
// the first that splits nearly as many lines into rows as any other.
func chooseSeparator(sample []line, want Columns) (separator, []record) {
	splits := make([][]record, len(separators))
	counts := make([]int, len(separators))
	for i, sep := range separators {
		splits[i] = splitSample(sample, sep)
		_, counts[i] = usualWidth(splits[i])
	}
	most := slices.Max(counts)
	for i, sep := range separators {
		if slices.ContainsFunc(splits[i], want.isHeader) && 2*counts[i] >= most-1 {
			return sep, splits[i]
		}
	}
	i := slices.IndexFunc(counts, func(n int) bool { return 4*n >= 3*most })
	return separators[i], splits[i]
}

// usualWidth returns the commonest number of fields among the records that could
// be ratings, and how many records could be.
func usualWidth(records []record) (width, count int) {
	seen := map[int]int{}
	for _, r := range records {
		if n := len(r.fields); n >= int(roles) && numbers(r) > 0 {
			count++
			if seen[n]++; seen[n] > seen[width] {
				width = n
			}
		}
	}
	return width, count
}

func numbers(r record) (n int) {
	for _, field := range r.fields {
		if isNumber(field) {
			n++
		}
	}
	return n
}

// headings returns the fields of the header, if there is one.
func (t *table) headings() []string {
	if t.header == nil {
		return nil
	}
	return t.header.fields
}

// values returns what column c holds in the rows of the sample, empty cells aside.
func (t *table) values(c int) []string {
	var values []string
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

// describe lists the columns with their numbers, names and first values.
func (t *table) describe() string {
	const mostColumns, mostValues = 20, 3
	var b strings.Builder
	for c := range min(max(t.width, len(t.headings())), mostColumns) {
		fmt.Fprintf(&b, "\n  column %d", c+1)
		if c < len(t.headings()) {
			fmt.Fprintf(&b, " (%s)", quote(t.headings()[c]))
		}
		b.WriteString(":")
		values := t.values(c)
		for _, v := range values[:min(len(values), mostValues)] {
			b.WriteString(" " + quote(v))
		}
	}
	return b.String()
}
