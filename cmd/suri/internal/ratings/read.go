package ratings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Read reads a table of ratings. It stops at the first bad row, and names its
// line and value. If the columns are in doubt, the error is a [*ColumnsError].
func Read(r io.Reader, want Columns) (*Set, error) {
	lines, err := readLines(r)
	var sample []line
	for size := 0; err == nil && len(sample) < 1000 && size < MaxLine; {
		var l line
		if l, err = lines(); err == nil {
			sample, size = append(sample, l), size+len(l.text)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	p, err := newParser(sample, want)
	if err != nil {
		return nil, err
	}
	for records := newRecordReader(p.sep, sample, lines); err == nil; {
		var rec record
		if rec, err = records.next(); errors.Is(err, io.EOF) {
			return p.finish()
		} else if err == nil {
			err = p.add(rec)
		}
	}
	return nil, err
}

// A parser turns the records of one table into ratings.
type parser struct {
	*table
	at   positions
	mark decimalMark

	// A row has up to columns fields. Those from fixed on are free text, which
	// may be left out or hold separators; a slip before them would shift numbers.
	columns, fixed int

	comments     bool // a line that begins with # is not a row
	users, items *idColumn
	skipped      int // lines that hold something other than a rating
	firstSkipped line
	last         line // of the ratings
	set          Set
}

func newParser(sample []line, want Columns) (*parser, error) {
	t, err := findTable(sample, want)
	if err != nil {
		return nil, err
	}
	p, assumed := &parser{table: t, columns: cmp.Or(len(t.header.fields), t.width)}, false
	if want == (Columns{}) {
		p.at, assumed, err = t.infer()
	} else {
		p.at, err = t.locate(want)
	}
	if err != nil {
		return nil, err
	} else if t.sep == spaces && t.width < p.columns && t.width > 0 {
		return nil, t.header.errorf("%d headings stand over rows of %d fields", p.columns, t.width)
	}
	if assumed {
		p.note("took columns 1, 2 and 3 as user, item and rating")
	}
	if t.mayBeTitle(p.at[rating]) {
		p.note("took line %d as a rating; if it is a title, begin it with #: %s", t.rows[0].number, quote(t.rows[0].text))
	} else if t.mayBeColumnNumbers() {
		p.note("took line %d as a rating; if it is a header, begin it with #: %s", t.rows[0].number, quote(t.rows[0].text))
	}
	if t.header.fields != nil && !want.isHeader(t.header) {
		p.note("took line %d as a header: %s", t.header.number, quote(t.header.text))
	}
	var doubt string
	if p.mark, doubt = findDecimalMark(t.values(p.at[rating]), t.sep); doubt != "" {
		p.note("took the %q in ratings such as %s as a decimal mark", p.mark, quote(doubt))
	}

	p.fixed = slices.Max(p.at[:]) + 1
	for c := p.fixed; c < min(p.columns, t.width); c++ {
		if t.mostly(c, isNumber) {
			p.fixed = c + 1
		}
	}
	p.comments = !t.mostly(0, func(v string) bool { return v[0] == '#' })
	p.users = newIDColumn(user, t.mostly(p.at[user], isNumber))
	p.items = newIDColumn(item, t.mostly(p.at[item], isNumber))
	return p, nil
}

func (p *parser) add(rec record) error {
	switch {
	case rec.number == p.header.number:
		return nil
	case rec.number < p.rows[0].number && (p.header.fields == nil || rec.number < p.header.number),
		p.comments && strings.HasPrefix(rec.text, "#") && !isSheetError(rec.fields[0]),
		slices.Equal(rec.fields, p.header.fields):
		p.skipped, p.firstSkipped = p.skipped+1, cmp.Or(p.firstSkipped, rec.line)
		return nil
	case len(p.set.Rows) == MaxRows:
		return fmt.Errorf("line %d: more than the limit of %d ratings", rec.number, MaxRows)
	case !p.aligned(rec):
		if len(rec.fields) == p.width && p.width == p.columns+1 {
			return rec.errorf("the rows have one field more than the header (in R, write them with row.names=FALSE), as")
		}
		return rec.errorf("expected %d fields but found %d", p.columns, len(rec.fields))
	}

	u, userErr := p.users.number(rec.fields[p.at[user]])
	i, itemErr := p.items.number(rec.fields[p.at[item]])
	value, ratingErr := p.mark.parseRating(rec.fields[p.at[rating]])
	if err := cmp.Or(userErr, itemErr, ratingErr); err != nil {
		return rec.errorf("%v", err)
	}
	p.set.Rows = append(p.set.Rows, Rating{u, i, value})
	p.last = rec.line
	return nil
}

// aligned reports whether the fields of rec are in the table's columns.
func (p *parser) aligned(rec record) bool {
	switch n := len(rec.fields); {
	case n < p.fixed:
		return false
	case n < min(p.columns, p.width): // text has moved left if a number was left out
		return slices.Contains(p.at[:], p.fixed-1) || isNumber(rec.fields[p.fixed-1])
	case rec.filled() > p.columns: // a number has moved right if one was split
		return p.fixed < p.columns && !isNumber(rec.fields[p.fixed])
	}
	return true
}

func (p *parser) finish() (*Set, error) {
	if len(p.set.Rows) == 0 {
		return nil, errNoRatings
	}
	if first := p.firstSkipped; p.skipped == 1 {
		p.note("skipped line %d, which is not a rating: %s", first.number, quote(first.text))
	} else if p.skipped > 1 {
		p.note("skipped %d titles, comments or repeated headers, from line %d: %s", p.skipped, first.number, quote(first.text))
	}
	if endsInTotal(p.set.Rows) {
		p.note("took line %d as a rating, though it lies far from all the others; if it is a total, delete it: %s", p.last.number, quote(p.last.text))
	}
	return &Set{
		Rows: p.set.Rows, Users: len(p.users.ids), Items: len(p.items.ids), UserIDs: p.users.ids, ItemIDs: p.items.ids,
		Notes: slices.Concat(p.set.Notes, p.users.notes(), p.items.notes()),
	}, nil
}

// endsInTotal reports whether the last rating is further from the others than twice their range.
func endsInTotal(rows []Rating) bool {
	last, least, most := rows[len(rows)-1].Value, math.Inf(1), math.Inf(-1)
	for _, r := range rows[:len(rows)-1] {
		least, most = min(least, r.Value), max(most, r.Value)
	}
	return len(rows) > 3 && max(last-most, least-last) > 2*(most-least)
}

func (p *parser) note(format string, args ...any) {
	p.set.Notes = append(p.set.Notes, fmt.Sprintf(format, args...))
}
