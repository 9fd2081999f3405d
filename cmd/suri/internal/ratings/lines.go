package ratings

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A line is one line of the file that is not blank.
type line struct {
	number int // from 1, counting blank lines too
	text   string
}

// A lineReader yields the lines that were read ahead, and then the rest of the file.
type lineReader struct {
	ahead   []line
	scanner *bufio.Scanner // nil if ahead is all there is
	number  int
}

func newLineReader(r io.Reader) *lineReader {
	source := &errorWatcher{r: r}
	scanner := bufio.NewScanner(source)
	scanner.Buffer(make([]byte, 64<<10), MaxLine+len("\r\n"))
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		// A line that a failed read cut short must not pass for the last line.
		return splitLine(data, atEOF && source.err == nil)
	})
	return &lineReader{scanner: scanner}
}

// next returns io.EOF after the last line.
func (r *lineReader) next() (line, error) {
	if len(r.ahead) == 0 {
		return r.scan()
	}
	l := r.ahead[0]
	r.ahead = r.ahead[1:]
	return l, nil
}

// sample returns the first lines of the file without consuming them.
func (r *lineReader) sample() ([]line, error) {
	const maxLines, maxBytes = 1000, 1 << 20
	for size := 0; len(r.ahead) < maxLines && size < maxBytes; {
		l, err := r.scan()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.ahead = append(r.ahead, l)
		size += len(l.text)
	}
	return r.ahead, nil
}

func (r *lineReader) scan() (line, error) {
	if r.scanner == nil {
		return line{}, io.EOF
	}
	for r.scanner.Scan() {
		r.number++
		raw := bytes.TrimPrefix(r.scanner.Bytes(), []byte("\ufeff")) // in joined files, not only on line 1
		switch {
		case len(raw) > MaxLine:
			return line{}, lineTooLong(r.number)
		case bytes.IndexByte(raw, 0) >= 0:
			return line{}, fmt.Errorf("line %d holds a zero byte: the file is damaged, or is not text", r.number)
		case !utf8.Valid(raw):
			raw, _ = charmap.Windows1252.NewDecoder().Bytes(raw) // Latin-1 and more; no byte is invalid
		}
		if len(bytes.Trim(bytes.TrimSpace(raw), "\x1a")) > 0 { // DOS ends a file with Ctrl-Z
			return line{r.number, string(raw)}, nil
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, lineTooLong(r.number + 1)
	case err != nil:
		return line{}, fmt.Errorf("after line %d: %w", r.number, err)
	}
	return line{}, io.EOF
}

func lineTooLong(number int) error {
	return fmt.Errorf("line %d is longer than the limit of %d bytes", number, MaxLine)
}

// splitLine is a [bufio.SplitFunc] for lines that end in LF, CR LF or CR.
func splitLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	for i, b := range data {
		switch {
		case b != '\n' && b != '\r':
		case b == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil, nil // an LF may follow
		case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2, data[:i], nil
		default:
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// An errorWatcher remembers that a read failed.
type errorWatcher struct {
	r   io.Reader
	err error
}

func (w *errorWatcher) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// quote returns text as it should appear in a message: quoted, and not too long.
func quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", strings.TrimSpace(text))
}
