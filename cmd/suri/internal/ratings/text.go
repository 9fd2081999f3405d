package ratings

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// foreignFormats are files that people mistake for text, by their first bytes.
var foreignFormats = map[string]string{
	"PK\x03\x04":       "a zip archive or a workbook: unpack it or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook: save it as CSV",
	"PAR1\x15":         "a Parquet file: save it as CSV",
	"SQLite format":    "an SQLite database: export the table as CSV",
	"BZh91AY":          "compressed with bzip2: unpack it first",
	"\xfd7zXZ":         "compressed with xz: unpack it first",
	"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it first",
}

var jsonStart = regexp.MustCompile(`^(\{\s*"|\[\s*\{)`)

// A line is one line of the file that is not blank.
type line struct {
	number int // from 1, counting blank lines too
	text   string
}

// A lineSource gives a line at each call, and io.EOF after the last.
type lineSource func() (line, error)

// readLines returns the lines of r, which may be gzipped, in UTF-8.
func readLines(r io.Reader) (lineSource, error) {
	failure := "cannot read on: %w"
	r, head, err := peek(r)
	if strings.HasPrefix(head, "\x1f\x8b") {
		failure = "the gzip data is damaged or cut short: %w"
		if r, err = gzip.NewReader(r); err == nil {
			r, head, err = peek(r)
		}
	}
	if err != nil {
		return nil, fmt.Errorf(failure, err)
	}
	if jsonStart.MatchString(head) {
		return nil, errors.New("the file is JSON: save it as CSV")
	}
	for magic, format := range foreignFormats {
		if strings.HasPrefix(head, magic) {
			return nil, errors.New("the file is " + format)
		}
	}

	scanner := bufio.NewScanner(encodingOf(head).NewDecoder().Reader(r))
	scanner.Buffer(make([]byte, 64<<10), MaxLine+len("\r\n"))
	scanner.Split(splitLine)
	number := 0
	return func() (line, error) {
		for number++; scanner.Scan() && scanner.Err() == nil; number++ { // a failed read may have cut the line short
			text := strings.TrimPrefix(scanner.Text(), "\ufeff") // in joined files, not only on line 1
			if !utf8.ValidString(text) {
				text, _ = charmap.Windows1252.NewDecoder().String(text) // Latin-1 and more; no byte is invalid
			}
			if strings.IndexByte(text, 0) >= 0 {
				return line{}, fmt.Errorf("line %d holds a zero byte: the file is damaged, or is not text", number)
			} else if strings.Trim(strings.TrimSpace(text), "\x1a") != "" { // DOS ends a file with Ctrl-Z
				return line{number, text}, nil
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			return line{}, fmt.Errorf("line %d is longer than the limit of %d bytes", number, MaxLine)
		} else if err != nil {
			return line{}, fmt.Errorf(failure, err)
		}
		return line{}, io.EOF
	}, nil
}

// peek returns the first bytes of r, and a reader that still begins with them.
func peek(r io.Reader) (io.Reader, string, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(64)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(head), string(head), nil // a terminal would wait for a second end of input
	}
	return buffered, string(head), err
}

// encodingOf goes by the byte-order mark, or by the zero that UTF-16 puts beside each ASCII character.
func encodingOf(head string) encoding.Encoding {
	switch {
	case strings.HasPrefix(head, "\xff\xfe\x00\x00"), strings.HasPrefix(head, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"), strings.Count(head, "\x00") > len(head)/4:
		return unicode.UTF16(strings.IndexByte(head, 0)%2 == 1, unicode.UseBOM) // true is little-endian; a mark overrides it
	}
	return encoding.Nop
}

// splitLine is [bufio.ScanLines], but a lone CR ends a line too.
func splitLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// quote returns text as it should appear in a message: quoted, and not too long.
func quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", strings.TrimSpace(text))
}
