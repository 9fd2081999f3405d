package cgen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The instances of a generic kernel differ in little but their types, so they share one text. Where
// they do differ, it has PICK(a, b, ...), with an argument for each instance, or lines under #if PICK(1, 0, ...).
// After preprocessing, each instance has exactly the tokens that it would have had alone.

// pick returns the definition of PICK for instance i of n.
func pick(i, n int) string {
	params := make([]string, n)
	for k := range params {
		params[k] = fmt.Sprint("p", k)
	}
	return fmt.Sprintf("#define PICK(%s) p%d\n", strings.Join(params, ", "), i)
}

// maxPairs bounds the work of aligning two texts.
const maxPairs = 1 << 26

// A row is a line that has one shape in all the instances that have it.
type row struct {
	shape string
	from  Place
	texts []string // by instance; "" where it is missing
}

// merge returns one text for several instances, or nil if that would save little.
func merge(instances []Kernel, printed func(Kernel) []line) []line {
	if len(instances) < 2 {
		return nil
	}
	var rows []*row
	apart := 0
	for i, k := range instances {
		lines := printed(k)
		if apart += len(lines); len(rows)*len(lines) > maxPairs {
			return nil
		}
		rows = align(rows, lines, i, len(instances))
	}
	var merged []line
	const always = ""
	open := always
	for _, r := range rows {
		condition := r.condition()
		if condition != always && strings.HasPrefix(r.shape, "#") || strings.HasSuffix(r.shape, `\`) {
			return nil // the preprocessor's own lines would tangle with these
		}
		switch {
		case condition == open:
		case condition == always:
			merged = append(merged, line{"#endif", r.from})
		case open == always:
			merged = append(merged, line{"#if " + condition, r.from})
		default:
			merged = append(merged, line{"#endif", r.from}, line{"#if " + condition, r.from})
		}
		open, merged = condition, append(merged, line{r.text(), r.from})
	}
	if open != always || 4*len(merged) > 3*apart {
		return nil
	}
	return merged
}

// align adds the lines of instance i of n to rows, by their longest common subsequence of shapes.
func align(rows []*row, lines []line, i, n int) (out []*row) {
	shapes := make([]string, len(lines))
	for k, l := range lines {
		shapes[k] = shape(l.text)
	}
	same := func(r, k int) bool { return rows[r].from == lines[k].from && rows[r].shape == shapes[k] }
	common := make([][]uint16, len(rows)+1) // from a row and a line on
	common[len(rows)] = make([]uint16, len(lines)+1)
	for r := len(rows) - 1; r >= 0; r-- {
		common[r] = make([]uint16, len(lines)+1)
		for k := len(lines) - 1; k >= 0; k-- {
			if common[r][k] = max(common[r+1][k], common[r][k+1]); same(r, k) {
				common[r][k] = common[r+1][k+1] + 1
			}
		}
	}
	for r, k := 0, 0; r < len(rows) || k < len(lines); {
		switch {
		case r < len(rows) && k < len(lines) && same(r, k):
			rows[r].texts[i] = lines[k].text
			out, r, k = append(out, rows[r]), r+1, k+1
		case r < len(rows) && (k == len(lines) || common[r+1][k] >= common[r][k+1]):
			out, r = append(out, rows[r]), r+1
		default:
			added := &row{shapes[k], lines[k].from, make([]string, n)}
			added.texts[i] = lines[k].text
			out, k = append(out, added), k+1
		}
	}
	return out
}

var (
	// word matches a name or, as the preprocessor reads it, a number.
	word = regexp.MustCompile(`\d(?:[eEpP][+-]|[\w.])*|\w+`)

	// literalMacro matches the definition of a macro that pastes or quotes what it is given, so that
	// a PICK in there would not be expanded.
	literalMacro = regexp.MustCompile(`#define (\w+)\((?:.*\\\n)*.*#`)
)

// shape returns what lines must have in common to be one row: all but their words.
func shape(text string) string {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "#") || slices.ContainsFunc(word.FindAllString(text, -1), takesLiterally) {
		return trimmed
	}
	return word.ReplaceAllString(text, "w")
}

func takesLiterally(name string) bool {
	for _, p := range preludes {
		if p.literal[name] {
			return true
		}
	}
	return false
}

// condition returns what is true for the instances that have r, or "" if all do.
func (r *row) condition() string {
	if !slices.Contains(r.texts, "") {
		return ""
	}
	has := make([]string, len(r.texts))
	for i, text := range r.texts {
		if has[i] = "1"; text == "" {
			has[i] = "0"
		}
	}
	return "PICK(" + strings.Join(has, ", ") + ")"
}

// text returns r's line, with a PICK for each word in which its instances differ.
func (r *row) text() string {
	first := r.texts[slices.IndexFunc(r.texts, func(text string) bool { return text != "" })]
	words := make([][]string, len(r.texts))
	for i, text := range r.texts {
		words[i] = word.FindAllString(text, -1)
	}
	at := -1
	return word.ReplaceAllStringFunc(first, func(own string) string {
		at++
		choices, differ := make([]string, len(words)), false
		for i := range words {
			if words[i] != nil {
				choices[i], differ = words[i][at], differ || words[i][at] != own
			}
		}
		if !differ {
			return own
		}
		return "PICK(" + strings.Join(choices, ", ") + ")"
	})
}
