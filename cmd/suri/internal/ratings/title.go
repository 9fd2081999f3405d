package ratings

import (
	"regexp"
	"slices"
	"strings"
)

// firstRow returns the index of the first record that was meant as a row. A bad
// first row must count, or it would be skipped as a title instead of reported.
func (t *table) firstRow(records []record) int {
	firstFields, secondFields := map[string]int{}, map[string]int{}
	numericIDs, worded := 0, 0
	for _, r := range records {
		firstFields[pattern(r.fields[0])]++
		secondFields[r.field(1)]++
		if isNumber(r.fields[0]) {
			numericIDs++
		}
		if beginsWithWords(r) {
			worded++
		}
	}
	textIDs := 2*numericIDs < len(records)
	// Split at its spaces, "Ratings for 2024" has the form of a row. Its words give it away.
	wordsAreProse := t.sep == spaces && 2*worded < len(records)

	return max(0, slices.IndexFunc(records, func(r record) bool {
		switch first := r.fields[0]; {
		case len(r.fields) > 1 && isNumber(first), textIDs && first != "" && first[0] != '#' && firstFields[pattern(first)] > 1:
			return true
		case len(r.fields) != t.width, wordsAreProse && beginsWithWords(r):
			return false
		default:
			lacksUser := first == "" && r.fields[1] != ""
			knownItem := textIDs && r.fields[1] != "" && secondFields[r.fields[1]] > 1
			return t.isFullRow(r) || knownItem || (textIDs || lacksUser) && numbers(r) > 0 || slices.ContainsFunc(r.fields, isMissing)
		}
	}))
}

var digitRun = regexp.MustCompile(`[0-9]+`)

// pattern is the same for ids that differ only in their numbers, as u7 and u12 do.
func pattern(id string) string { return digitRun.ReplaceAllLiteralString(id, "0") }

// beginsWithWords reports whether the first two fields of r are text without a digit.
func beginsWithWords(r record) bool {
	isWord := func(text string) bool { return text != "" && !strings.ContainsAny(text, "0123456789") }
	return isWord(r.field(0)) && isWord(r.field(1))
}

// isFullRow reports whether r has the width of a row, and two numbers.
func (t *table) isFullRow(r record) bool { return len(r.fields) == t.width && numbers(r) >= 2 }

// holdsRows reports whether what stands above a header is ratings, and not a title with a date in it.
func (t *table) holdsRows(records []record) bool {
	return slices.ContainsFunc(records, func(r record) bool {
		return t.isFullRow(r) && (t.sep != spaces || !beginsWithWords(r))
	})
}

// mayBeTitle reports whether the first row could as well be a title. That is so where ids are words
// too, and the row's rating lies outside the range of the others.
func (t *table) mayBeTitle(column int) bool {
	if t.sep != spaces || t.header != nil || !beginsWithWords(t.rows[0]) {
		return false
	}
	first, _ := parseNumber(t.rows[0].field(column))
	above, below := false, false
	for _, r := range t.rows[1:] {
		value, _ := parseNumber(r.field(column))
		above, below = above || value >= first, below || value <= first
	}
	return above != below
}
