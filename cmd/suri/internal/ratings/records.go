package ratings

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A separator divides the fields of a line.
type separator string

// spaces stands for any run of spaces and tabs.
const spaces separator = " "

// separators are in order of preference: the later ones are the more likely to
// occur inside a field.
var separators = []separator{"\t", "::", ";", ",", "|", spaces}

// cut returns the text before the first separator, and what follows it.
func (s separator) cut(text string) (field, rest string, found bool) {
	if s != spaces {
		return strings.Cut(text, string(s))
	}
	i := strings.IndexAny(text, " \t")
	if i < 0 {
		return text, "", false
	}
	rest = strings.TrimLeft(text[i:], " \t")
	return text[:i], rest, rest != ""
}

// trimPadding removes the white space before a field, but no separator.
func (s separator) trimPadding(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t' && s != "\t") {
		text = text[1:]
	}
	return text
}

// A record is one row: a line, or several if a quoted field spans them.
type record struct {
	line   // the first
	fields []string
}

// field returns field i, or "" if the record ends before it.
func (r record) field(i int) string {
	if i < len(r.fields) {
		return r.fields[i]
	}
	return ""
}

// filled returns the number of fields up to the last that is not empty.
func (r record) filled() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}

// errorf reports a fault in the record, with its line and its text.
func (r record) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s in %s", r.number, fmt.Sprintf(format, args...), quote(r.text))
}

// maxColumns bounds the memory that a line of bare separators can take.
const maxColumns = 16384

// A recordReader splits lines into fields. It differs from encoding/csv in
// taking separators of several characters, and in telling a field that merely
// begins with a quoted word from a quote that would swallow the rows below it.
type recordReader struct {
	lines *lineReader
	sep   separator
	buf   []string
}

// next returns the next record that has a value, or io.EOF. The record's fields
// last until the following call.
func (r *recordReader) next() (record, error) {
	for {
		l, err := r.lines.next()
		if err != nil {
			return record{}, err
		}
		rec := record{l, r.buf[:0]}
		for rest, more := l.text, true; more; {
			var field string
			if rest = r.sep.trimPadding(rest); !strings.HasPrefix(rest, `"`) {
				field, rest, more = r.sep.cut(rest)
			} else if field, rest, more, err = r.quoted(rec, rest); err != nil {
				return record{}, err
			}
			if len(rec.fields) == maxColumns {
				return record{}, rec.errorf("more than the limit of %d columns", maxColumns)
			}
			rec.fields = append(rec.fields, strings.TrimSpace(field))
		}
		r.buf = rec.fields
		if rec.filled() > 0 {
			return rec, nil
		}
	}
}

// quoted is like [separator.cut] for text that begins with a quote.
func (r *recordReader) quoted(rec record, text string) (field, rest string, more bool, err error) {
	var earlier strings.Builder // the field's text on earlier lines
	body := text[1:]
	end := closingQuote(body)
	for end < 0 {
		earlier.WriteString(body + "\n")
		l, err := r.lines.next()
		if errors.Is(err, io.EOF) || earlier.Len() > MaxLine {
			return "", "", false, rec.errorf("a quote is never closed")
		} else if err != nil {
			return "", "", false, err
		}
		body, end = l.text, closingQuote(l.text)
	}

	after, rest, more := r.sep.cut(body[end+1:])
	switch {
	case strings.TrimSpace(after) == "":
		return strings.ReplaceAll(earlier.String()+body[:end], `""`, `"`), rest, more, nil
	case earlier.Len() > 0:
		return "", "", false, rec.errorf("a quote is never closed")
	}
	return text[:end+2] + after, rest, more, nil // such as: "Jaws" again
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if !strings.HasPrefix(text[i+1:], `"`) {
				return i
			}
			i++
		}
	}
	return -1
}

// splitSample returns those records of the sample that can be split at sep.
func splitSample(sample []line, sep separator) []record {
	reader := recordReader{lines: &lineReader{ahead: sample}, sep: sep}
	var records []record
	for {
		rec, err := reader.next()
		if errors.Is(err, io.EOF) {
			return records
		} else if err == nil {
			records = append(records, record{rec.line, slices.Clone(rec.fields)})
		}
	}
}
