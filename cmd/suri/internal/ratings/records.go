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

	first       line   // of the current record
	asked, size int    // the lines that csv has asked for in that record, and their bytes
	unread      string // what csv has yet to take of the last line
}

func newRecordReader(sep separator, ahead []line, rest lineSource) *recordReader {
	r := &recordReader{ahead: ahead, rest: rest, sep: sep}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.TrimLeadingSpace = rune(sep.comma[0]), sep.comma != "\t"
	r.csv.FieldsPerRecord, r.csv.ReuseRecord = -1, true
	return r
}

func (r *recordReader) Read(p []byte) (_ int, err error) {
	if r.unread == "" {
		var l line
		switch r.asked++; {
		case len(r.ahead) > 0:
			l, r.ahead = r.ahead[0], r.ahead[1:]
		case r.rest == nil:
			return 0, io.EOF
		default:
			if l, err = r.rest(); err != nil {
				return 0, err
			}
		}
		if r.first = cmp.Or(r.first, l); r.size+len(l.text) > MaxLine {
			return 0, record{line: r.first}.errorf("a quote is never closed, or the row is longer than the limit of %d bytes", MaxLine)
		}
		r.size += len(l.text) + 1
		r.unread = r.withCommas(l) + "\n"
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *recordReader) withCommas(l line) string {
	return strings.Trim(strings.ReplaceAll(l.text, r.sep.text, r.sep.comma), " ")
}

// next returns the next record that has a value, or io.EOF. Its fields last until the following call.
func (r *recordReader) next() (record, error) {
	for {
		r.first, r.asked, r.size = line{}, 0, 0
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
	quotedText     = regexp.MustCompile(`^"(?:\\"|""|[^"])*"`)
	unescapeQuotes = strings.NewReplacer(`""`, `"`, `\"`, `"`)
)

// splitLoosely splits a line with quotes that CSV forbids: 5" disk, "Jaws" again, or "a \"b\"".
// With csv's LazyQuotes, the last two would swallow the rows below them.
func (r *recordReader) splitLoosely(rec record) (fields []string, err error) {
	padding := strings.Replace(" \t", r.sep.text, "", 1)
	for rest, more := r.withCommas(rec.line), true; more && len(fields) <= maxColumns; {
		rest = strings.TrimLeft(rest, padding)
		quoted := quotedText.FindString(rest)
		if r.asked > 1 || quoted == "" && strings.HasPrefix(rest, `"`) {
			return nil, rec.errorf("a quote is never closed at the end of a field")
		}
		var after string
		if after, rest, more = strings.Cut(rest[len(quoted):], r.sep.comma); quoted != "" && strings.TrimSpace(after) == "" {
			quoted = unescapeQuotes.Replace(quoted[1 : len(quoted)-1])
		}
		fields = append(fields, quoted+after)
	}
	return fields, nil
}
