package ratings

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// foreignFormats are files that people mistake for text, by their first bytes.
var foreignFormats = []struct{ magic, name, remedy string }{
	{"PK\x03\x04", "a zip archive or a workbook", "unpack it or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save it as CSV"},
	{"PAR1\x15", "a Parquet file", "save it as CSV"},
	{"SQLite format", "an SQLite database", "export the table as CSV"},
	{"BZh91AY", "compressed with bzip2", "unpack it first"},
	{"\xfd7zXZ", "compressed with xz", "unpack it first"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first"},
	{`{"`, "JSON", "save it as CSV"},
	{`[{`, "JSON", "save it as CSV"},
}

// decode undoes gzip, UTF-16 and UTF-32. What remains is UTF-8 or Latin-1.
func decode(r io.Reader) (io.Reader, error) {
	text, head, err := peek(r)
	if err == nil && bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(text); err != nil {
			return nil, damagedGzip(err)
		}
		text, head, err = peek(gzipReader{unzipped})
	}
	if err != nil {
		return nil, err
	}
	for _, f := range foreignFormats {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return nil, fmt.Errorf("the file is %s: %s", f.name, f.remedy)
		}
	}
	if wide := wideEncoding(head); wide != nil {
		return wide.NewDecoder().Reader(text), nil
	}
	return text, nil
}

// peek returns the first bytes of r, and a reader that still begins with them.
func peek(r io.Reader) (io.Reader, []byte, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(64)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(head), head, nil // a terminal would wait for a second end of input
	}
	return buffered, head, err
}

// wideEncoding recognises UTF-32 by its byte-order mark, and UTF-16 by its mark
// or by the zero byte that goes with each ASCII character.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int // at even and at odd offsets
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), zeros[0] == 0 && zeros[1] > len(head)/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), zeros[1] == 0 && zeros[0] > len(head)/4:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// A gzipReader says that its errors are gzip's, which "unexpected EOF" does not.
type gzipReader struct{ r *gzip.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short: %w", err)
}
