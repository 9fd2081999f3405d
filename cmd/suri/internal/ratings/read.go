package ratings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Read reads a table of ratings. It stops at the first bad row, and names its
// line and value. If the columns are in doubt, the error is a [*ColumnsError].
func Read(r io.Reader, want Columns) (*Set, error) {
	text, err := decode(r)
	if err != nil {
		return nil, err
	}
	lines := newLineReader(text)
	sample, err := lines.sample()
	if err != nil {
		return nil, err
	}
	t, err := findTable(sample, want)
	if err != nil {
		return nil, err
	}
	p, err := newParser(t, want)
	if err != nil {
		return nil, err
	}

	records := recordReader{lines: lines, sep: t.sep}
	for {
		rec, err := records.next()
		if errors.Is(err, io.EOF) {
			return p.finish()
		}
		if err == nil {
			err = p.add(rec)
		}
		if err != nil {
			return nil, err
		}
	}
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
	skipped      skipped
	set          Set
}

func newParser(t *table, want Columns) (p *parser, err error) {
	p = &parser{table: t, columns: t.width}
	assumed := false
	if want.given() {
		p.at, err = t.locate(want)
	} else {
		p.at, assumed, err = t.infer()
	}
	if err != nil {
		return nil, err
	}
	if assumed {
		p.note("took columns 1, 2 and 3 as user, item and rating")
	}
	if t.mayBeTitle(p.at[rating]) {
		p.note("took line %d as a rating; if it is a title, begin it with #: %s", t.rows[0].number, quote(t.rows[0].text))
	}
	if h := t.header; h != nil {
		p.columns = len(h.fields)
		if !want.isHeader(*h) {
			p.note("took line %d as a header: %s", h.number, quote(h.text))
		}
		if t.sep == spaces && t.width < p.columns && t.width > 0 {
			return nil, h.errorf("%d headings stand over rows of %d fields", p.columns, t.width)
		}
	}

	p.fixed = slices.Max(p.at[:]) + 1
	for c := p.fixed; c < min(p.columns, t.width); c++ {
		if t.mostly(c, isNumber) {
			p.fixed = c + 1
		}
	}
	p.chooseMark(t.values(p.at[rating]))
	p.comments = !t.mostly(0, func(v string) bool { return v[0] == '#' })
	p.users = newIDColumn(user, t.mostly(p.at[user], isNumber))
	p.items = newIDColumn(item, t.mostly(p.at[item], isNumber))
	return p, nil
}

func (p *parser) chooseMark(values []string) {
	var sure bool
	p.mark, sure = findDecimalMark(values, p.sep)
	if i := slices.IndexFunc(values, mayBeThousands); !sure && i >= 0 {
		p.note("took the %q in ratings such as %s as a decimal mark", p.mark, quote(values[i]))
	}
}

func (p *parser) add(rec record) error {
	switch {
	case p.header != nil && rec.number == p.header.number:
		return nil
	case rec.number < p.rows[0].number && (p.header == nil || rec.number < p.header.number),
		p.comments && strings.HasPrefix(rec.text, "#"),
		slices.Equal(rec.fields, p.headings()):
		p.skipped.add(rec.line)
		return nil
	case len(p.set.Rows) == MaxRows:
		return fmt.Errorf("line %d: more than the limit of %d ratings", rec.number, MaxRows)
	case !p.aligned(rec):
		return rec.errorf("expected %d fields but found %d", p.columns, len(rec.fields))
	}

	u, userErr := p.users.number(rec.fields[p.at[user]])
	i, itemErr := p.items.number(rec.fields[p.at[item]])
	value, ratingErr := p.mark.parseRating(rec.fields[p.at[rating]])
	if err := cmp.Or(userErr, itemErr, ratingErr); err != nil {
		return rec.errorf("%v", err)
	}
	p.set.Rows = append(p.set.Rows, Rating{u, i, value})
	return nil
}

// aligned reports whether the fields of rec are in the table's columns.
func (p *parser) aligned(rec record) bool {
	switch n := len(rec.fields); {
	case n < p.fixed:
		return false
	case n < min(p.columns, p.width): // text has moved left if a number was left out
		last := p.fixed - 1
		return slices.Contains(p.at[:], last) || isNumber(rec.fields[last])
	case rec.filled() > p.columns: // a number has moved right if one was split
		return p.fixed < p.columns && !isNumber(rec.fields[p.fixed])
	}
	return true
}

func (p *parser) finish() (*Set, error) {
	if len(p.set.Rows) == 0 {
		return nil, errNoRatings
	}
	if s := p.skipped; s.count == 1 {
		p.note("skipped line %d, which is not a rating: %s", s.first.number, quote(s.first.text))
	} else if s.count > 1 {
		p.note("skipped %d titles, comments or repeated headers, from line %d: %s",
			s.count, s.first.number, quote(s.first.text))
	}
	for _, ids := range []*idColumn{p.users, p.items} {
		if ids.doubt != "" {
			p.note("%s", ids.doubt)
		}
	}
	set := p.set // a copy, so that the parser's maps can be collected
	set.Users, set.Items = len(p.users.index), len(p.items.index)
	return &set, nil
}

func (p *parser) note(format string, args ...any) {
	p.set.Notes = append(p.set.Notes, fmt.Sprintf(format, args...))
}

// skipped counts the lines that hold something other than a rating.
type skipped struct {
	count int
	first line
}

func (s *skipped) add(l line) {
	if s.count++; s.count == 1 {
		s.first = l
	}
}
