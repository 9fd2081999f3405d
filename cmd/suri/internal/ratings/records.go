package ratings

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// A separator divides the fields of a line. Package csv takes only one character, its comma,
// so that is what it is given wherever the file has text.
type separator struct{ text, comma string }

// spaces stands for any run of spaces and tabs.
var spaces, colons = separator{"\t", " "}, separator{"::", "\x1f"}

// separators are in order of preference: the later ones are the more likely to occur inside a field.
var separators = []separator{{"\t", "\t"}, colons, {";", ";"}, {",", ","}, {"|", "|"}, spaces}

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
	err := fmt.Errorf("line %d: %s in %s", r.number, fmt.Sprintf(format, args...), quote(r.text))
	if strings.Contains(r.text, `\"`) {
		return fmt.Errorf(`%w; if a backslash stands before a quote to escape it, write "" for \"`, err)
	}
	return err
}

// A recordReader splits lines into records with package csv. It is that package's
// input too, a line at a time, so it knows where a record began and how long it has grown.
type recordReader struct {
	ahead []line     // come first
	rest  lineSource // nil if ahead is all there is
	sep   separator
	csv   *csv.Reader

	first  line   // of the current record
	text   []byte // that record so far, as csv is given it
	size   int    // its bytes in the file
	unread []byte // what csv has yet to take of text
}

func newRecordReader(sep separator, ahead []line, rest lineSource) *recordReader {
	r := &recordReader{ahead: ahead, rest: rest, sep: sep}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.TrimLeadingSpace = rune(sep.comma[0]), sep.comma != "\t"
	r.csv.FieldsPerRecord, r.csv.ReuseRecord = -1, true
	return r
}

func (r *recordReader) Read(p []byte) (_ int, err error) {
	if len(r.unread) == 0 {
		r.unread, err = r.extend()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, err
}

// extend adds the next line to the current record's text, and returns what it added.
func (r *recordReader) extend() (_ []byte, err error) {
	var l line
	switch {
	case len(r.ahead) > 0:
		l, r.ahead = r.ahead[0], r.ahead[1:]
	case r.rest == nil:
		return nil, io.EOF
	default:
		if l, err = r.rest(); err != nil {
			return nil, err
		}
	}
	if r.first = cmp.Or(r.first, l); r.size+len(l.text) > MaxLine {
		return nil, record{line: r.first}.errorf("a quote is never closed, or the row is longer than the limit of %d bytes", MaxLine)
	}
	r.size += len(l.text) + 1
	start := len(r.text)
	r.text = append(append(r.text, strings.Trim(strings.ReplaceAll(l.text, r.sep.text, r.sep.comma), " ")...), '\n')
	return r.text[start:], nil
}

// next returns the next record that has a value, or io.EOF. Its fields last until the following call.
func (r *recordReader) next() (record, error) {
	for {
		r.first, r.text, r.size = line{}, r.text[:0], 0
		fields, err := r.csv.Read()
		rec := record{r.first, fields}
		if _, stray := errors.AsType[*csv.ParseError](err); stray {
			rec.fields, err = r.splitLoosely(rec)
		}
		if err != nil {
			return rec, err
		}
		if len(rec.fields) > maxColumns {
			return rec, rec.errorf("more than the limit of %d columns", maxColumns)
		}
		for i, field := range rec.fields {
			if rec.fields[i] = strings.TrimSpace(field); r.sep == colons {
				rec.fields[i] = strings.ReplaceAll(rec.fields[i], colons.comma, colons.text)
			}
		}
		if rec.filled() > 0 {
			return rec, nil
		}
	}
}

var (
	staysOpen      = regexp.MustCompile(`^(?:""|[^"])*$`) // text that does not end a quoted field
	quotedText     = []*regexp.Regexp{regexp.MustCompile(`^"(?:""|[^"])*"`), regexp.MustCompile(`^"(?:\\"|""|[^"])*"`)}
	unescapeQuotes = strings.NewReplacer(`""`, `"`, `\"`, `"`)
)

// splitLoosely splits a record with quotes that CSV forbids: 5" disk, "Jaws" again, or "a \"b\"".
// With csv's LazyQuotes, the last two would swallow the rows below them.
func (r *recordReader) splitLoosely(rec record) (fields []string, err error) {
	const unclosed = "a quote is never closed at the end of a field"
	padding := strings.Replace(" \t", r.sep.text, "", 1)
	for rest, more := string(r.text), true; more && len(fields) <= maxColumns; {
		if rest = strings.TrimLeft(rest, padding); strings.HasPrefix(rest, `"`) && staysOpen.MatchString(rest[1:]) {
			start := len(r.text) - len(rest)
			for added := []byte(nil); staysOpen.Match(added); {
				if added, err = r.extend(); errors.Is(err, io.EOF) {
					return nil, rec.errorf(unclosed)
				} else if err != nil {
					return nil, err
				}
			}
			rest = string(r.text[start:])
		}
		var quoted, after string
		text := strings.TrimSuffix(rest, "\n")
		for _, pattern := range quotedText { // a backslash escapes a quote only if the field cannot end there
			quoted = pattern.FindString(text)
			if after, _, more = strings.Cut(text[len(quoted):], r.sep.comma); strings.TrimSpace(after) == "" {
				break
			}
		}
		rest = rest[len(quoted)+len(after)+1:]
		if quoted != "" && strings.TrimSpace(after) == "" && !strings.Contains(after, "\n") {
			quoted = unescapeQuotes.Replace(quoted[1 : len(quoted)-1])
		} else if strings.Contains(quoted+after, "\n") {
			return nil, rec.errorf(unclosed)
		}
		fields = append(fields, quoted+after)
	}
	return fields, nil
}
