package ratings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Columns says where a file keeps the user, the item and the rating, each by
// heading or by number, from 1. The zero value has [Read] work them out.
type Columns struct{ specs [roles]string }

// Set parses "USER,ITEM,RATING".
func (c *Columns) Set(text string) error {
	specs := strings.Split(text, ",")
	if len(specs) != int(roles) {
		return errors.New("want three names or numbers, as in user,item,rating or 1,2,3")
	}
	for r := range roles {
		spec := strings.TrimSpace(specs[r])
		if n, err := strconv.Atoi(spec); spec == "" || err == nil && n < 1 {
			return fmt.Errorf("want a name or a number from 1 for the %s", r)
		}
		c.specs[r] = spec
	}
	return nil
}

// isHeader reports whether r names the columns: all that c asks for by name, or
// else one of each role.
func (c *Columns) isHeader(r record) bool {
	asked, found, known := 0, 0, 0
	for role := range roles {
		if spec := c.specs[role]; spec != "" && !isDigits(spec) {
			asked++
			found += min(1, len(columnsCalled(r.fields, spec)))
		}
		known += min(1, len(columnsFor(r.fields, role)))
	}
	return known == int(roles) || asked > 0 && found == asked && len(r.fields) >= int(roles)
}

// columnsCalled returns the columns headed exactly name, or else nearly so.
func columnsCalled(header []string, name string) []int {
	if i := slices.Index(header, name); i >= 0 && !slices.Contains(header[i+1:], name) {
		return []int{i}
	}
	if fold(name) == "" {
		return nil
	}
	return columnsNamed(header, fold(name))
}

// A ColumnsError says that the columns could not be told from the file, or that
// those asked for are not in it. Its message lists the file's columns.
type ColumnsError struct{ error }

func (t *table) columnsErrorf(format string, args ...any) error {
	const mostColumns, mostValues = 20, 3
	text := fmt.Sprintf(format, args...) + "; the file has:"
	for c := range min(max(t.width, len(t.header.fields)), mostColumns) {
		text += fmt.Sprintf("\n  column %d", c+1)
		if c < len(t.header.fields) {
			text += " (" + quote(t.header.fields[c]) + ")"
		}
		text += ":"
		values := t.values(c)
		for _, v := range values[:min(len(values), mostValues)] {
			text += " " + quote(v)
		}
	}
	return &ColumnsError{errors.New(text)}
}

// positions holds the column of each role, from 0.
type positions [roles]int

// locate finds the columns that were asked for.
func (t *table) locate(want Columns) (at positions, err error) {
	for r := range roles {
		spec := want.specs[r]
		found := columnsCalled(t.header.fields, spec)
		if n, err := strconv.Atoi(spec); err == nil {
			found = []int{n - 1}
		}
		switch {
		case len(found) == 0 || found[0] >= max(t.width, len(t.header.fields)):
			return at, t.columnsErrorf("there is no column %s for the %s", quote(spec), r)
		case len(found) > 1:
			return at, t.columnsErrorf("several columns are called %s", quote(spec))
		case slices.Contains(at[:r], found[0]):
			return at, t.columnsErrorf("column %d was asked for twice", found[0]+1)
		}
		at[r] = found[0]
	}
	return at, nil
}

// infer finds the columns by their headings. Failing that it assumes the first
// three, provided that nothing in the file speaks against them.
func (t *table) infer() (at positions, assumed bool, err error) {
	at = positions{0, 1, 2}
	var named [roles]bool
	for r := range roles {
		found := columnsFor(t.header.fields, r)
		if len(found) > 1 {
			return at, false, t.columnsErrorf("columns %d and %d could both be the %s", found[0]+1, found[1]+1, r)
		}
		if named[r] = len(found) == 1; named[r] {
			at[r] = found[0]
		}
	}
	if !slices.Contains(named[:], false) {
		return at, false, nil
	}
	blank := len(t.values(int(user))) == 0 || len(t.values(int(item))) == 0
	switch {
	case at == positions{0, 1, 2} && !blank && (named[rating] || t.thirdIsRating()):
		return at, true, nil
	case t.isMatrix():
		return at, false, errors.New("the file looks like a matrix of users by items: write one rating a row, as user, item and rating")
	}
	return at, false, t.columnsErrorf("cannot tell which columns hold the user, the item and the rating")
}

// isMatrix reports whether most columns are numbers with many gaps or zeros, which ids are not.
func (t *table) isMatrix() bool {
	sparse := 0
	for c := range t.width {
		rated := slices.DeleteFunc(t.values(c), func(v string) bool { n, ok := parseNumber(v); return ok && n == 0 || isMissing(v) })
		if 3*len(rated) <= 2*len(t.rows) && (len(rated) == 0 || isNumber(rated[0])) {
			sparse++
		}
	}
	return sparse >= 3 && 2*sparse > t.width
}

// thirdIsRating reports whether the third column, and no other, looks like ratings.
func (t *table) thirdIsRating() bool {
	const third = int(rating)
	for c := third + 1; c < t.width; c++ {
		if t.couldBeRating(c) {
			return false
		}
	}
	fractional := func(r role) bool { return slices.ContainsFunc(t.values(int(r)), hasFraction) }
	return t.couldBeRating(third) && (fractional(rating) || !fractional(user) && !fractional(item))
}

func (t *table) couldBeRating(c int) bool {
	return t.mostly(c, isNumber) && !t.mostly(c, isTimestamp) &&
		!slices.Contains(columnsNamed(t.header.fields, notRatings...), c)
}

func hasFraction(text string) bool { return isNumber(text) && strings.ContainsAny(text, ".,") }

// isTimestamp is true of Unix times and of dates such as 20240131.
func isTimestamp(text string) bool {
	value, ok := parseNumber(text)
	return ok && value >= 1e7
}

func isDigits(text string) bool {
	return text != "" && strings.TrimLeft(text, "0123456789") == ""
}
