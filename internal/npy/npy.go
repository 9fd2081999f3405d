package npy

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/suri/suri/acc/device"
)

const (
	magic     = "\x93NUMPY"
	alignment = 64      // of the data, from the start of the file
	maxHeader = 1 << 16 // far more than a matrix needs
)

// ErrFormat reports input that is not a whole array of the kind that was wanted.
var ErrFormat = errors.New("bad .npy data")

// AppendHeader appends the header of a float32 matrix in row order.
func AppendHeader(dst []byte, rows int64, columns int) []byte {
	return appendHeader(dst, "<f4", fmt.Sprintf("(%d, %d)", rows, columns))
}

// AppendIDHeader appends the header of a vector of int64.
func AppendIDHeader(dst []byte, n int64) []byte {
	return appendHeader(dst, "<i8", fmt.Sprintf("(%d,)", n))
}

func appendHeader(dst []byte, descr, shape string) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape)
	const version, lengthSize = "\x01\x00", 2
	used := len(magic) + len(version) + lengthSize + len(text) + len("\n")
	text += strings.Repeat(" ", (alignment-used%alignment)%alignment) + "\n"
	dst = binary.LittleEndian.AppendUint16(append(dst, magic+version...), uint16(len(text)))
	return append(dst, text...)
}

// AppendValues appends values as the data that follows [AppendHeader].
func AppendValues(dst []byte, values []float32) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v))
	}
	return dst
}

// AppendIDs appends ids as the data that follows [AppendIDHeader].
func AppendIDs(dst []byte, ids []int64) []byte {
	for _, id := range ids {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(id))
	}
	return dst
}

// Reader reads a matrix of floats or a vector of integers, of either byte order.
type Reader struct {
	Rows, Columns int64

	r      io.Reader
	order  binary.ByteOrder
	size   int // of a value
	signed bool
	buffer []byte
}

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(\S[^,}]*)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*(\([^)]*\))`)
)

// A kind is the types and shapes that a Reader takes.
type kind struct {
	descr, shape         *regexp.Regexp
	descrName, shapeName string
}

var (
	floatMatrix = kind{
		regexp.MustCompile(`^['"]([<>])(f)([248])['"]\s*$`), regexp.MustCompile(`^\(\s*(\d+)\s*,\s*(\d+)\s*,?\s*\)$`),
		"float16, float32 or float64", "(rows, columns)",
	}
	idVector = kind{
		regexp.MustCompile(`^['"]([<>])([iu])([48])['"]\s*$`), regexp.MustCompile(`^\(\s*(\d+)\s*,\s*()\)$`),
		"an integer of 32 or 64 bits", "(ids,)",
	}
)

// NewReader reads the header of a matrix of floats in row order. If r can seek, it also checks that
// the data is all there.
func NewReader(r io.Reader) (*Reader, error) { return newReader(r, floatMatrix) }

// NewIDReader is NewReader for a vector of integers, which has one column.
func NewIDReader(r io.Reader) (*Reader, error) { return newReader(r, idVector) }

func newReader(r io.Reader, k kind) (*Reader, error) {
	text, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	m := &Reader{r: r}
	if err := m.parse(text, k); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	return m, m.checkLength()
}

func readHeader(r io.Reader) (string, error) {
	start := make([]byte, len(magic)+2)
	if err := readFull(r, start); err != nil {
		return "", err
	}
	if string(start[:len(magic)]) != magic {
		return "", fmt.Errorf("%w: it begins %q, not %q", ErrFormat, start[:len(magic)], magic)
	}
	var length [4]byte
	stored := length[:]
	switch version := start[len(magic)]; version {
	case 1:
		stored = length[:2]
	case 2, 3:
	default:
		return "", fmt.Errorf("%w: it has version %d, not 1, 2 or 3", ErrFormat, version)
	}
	if err := readFull(r, stored); err != nil {
		return "", err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxHeader {
		return "", fmt.Errorf("%w: its header claims %d bytes", ErrFormat, n)
	}
	text := make([]byte, n)
	err := readFull(r, text)
	return string(text), err
}

// fields returns the three entries of a header.
func fields(header string) (descr, shape string, columnMajor bool, err error) {
	d, order, s := descrField.FindStringSubmatch(header), orderField.FindStringSubmatch(header), shapeField.FindStringSubmatch(header)
	if d == nil || order == nil || s == nil {
		return "", "", false, errors.New("its header lacks descr, fortran_order or shape")
	}
	return d[1], s[1], order[1] == "True", nil
}

func (m *Reader) parse(header string, k kind) error {
	descr, shape, columnMajor, err := fields(header)
	if err != nil {
		return err
	}
	element := k.descr.FindStringSubmatch(descr)
	if element == nil {
		return fmt.Errorf("its type is %s, not %s", descr, k.descrName)
	}
	m.order, m.size, m.signed = binary.LittleEndian, int(element[3][0]-'0'), element[2] == "i"
	if element[1] == ">" {
		m.order = binary.BigEndian
	}
	if columnMajor {
		return errors.New("it is in column order; save numpy.ascontiguousarray of it")
	}
	sizes := k.shape.FindStringSubmatch(shape)
	if sizes == nil {
		return fmt.Errorf("its shape is %s, not %s", shape, k.shapeName)
	}
	var rowsErr, columnsErr error
	m.Rows, rowsErr = strconv.ParseInt(sizes[1], 10, 64)
	m.Columns, columnsErr = strconv.ParseInt(cmp.Or(sizes[2], "1"), 10, 64)
	if rowsErr != nil || columnsErr != nil || m.Rows > math.MaxInt64/int64(m.size)/max(m.Columns, 1) {
		return fmt.Errorf("its shape %s is too large", shape)
	}
	return nil
}

func (m *Reader) checkLength() error {
	file, ok := m.r.(io.Seeker)
	if !ok {
		return nil
	}
	here, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil //nolint:nilerr // a pipe has the method, but cannot seek
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err := file.Seek(here, io.SeekStart); err != nil {
		return err
	}
	if need := m.Rows * m.Columns * int64(m.size); end-here < need {
		return fmt.Errorf("%w: it has %d bytes of data, but its shape needs %d", ErrFormat, end-here, need)
	}
	return nil
}

// Read fills values with the next values of the matrix.
func (m *Reader) Read(values []float32) error {
	if err := m.fill(len(values)); err != nil {
		return err
	}
	for i := range values {
		switch data := m.buffer[i*m.size:]; m.size {
		case 2:
			values[i] = device.Float16(m.order.Uint16(data)).Float32()
		case 4:
			values[i] = math.Float32frombits(m.order.Uint32(data))
		default:
			values[i] = float32(math.Float64frombits(m.order.Uint64(data)))
		}
	}
	return nil
}

// ReadIDs fills ids with the next values of the vector. A uint64 keeps its bits.
func (m *Reader) ReadIDs(ids []int64) error {
	if err := m.fill(len(ids)); err != nil {
		return err
	}
	for i := range ids {
		switch data := m.buffer[i*m.size:]; {
		case m.size == 8:
			ids[i] = int64(m.order.Uint64(data))
		case m.signed:
			ids[i] = int64(int32(m.order.Uint32(data)))
		default:
			ids[i] = int64(m.order.Uint32(data))
		}
	}
	return nil
}

// End checks that nothing follows the values that were read. A zip file then checks its sum.
func (m *Reader) End() error {
	switch _, err := io.ReadFull(m.r, make([]byte, 1)); {
	case err == nil:
		return fmt.Errorf("%w: it has more data than its shape needs", ErrFormat)
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// fill reads the bytes of n values into the buffer.
func (m *Reader) fill(n int) error {
	if n*m.size > len(m.buffer) {
		m.buffer = make([]byte, n*m.size)
	}
	return readFull(m.r, m.buffer[:n*m.size])
}

func readFull(r io.Reader, buffer []byte) error {
	_, err := io.ReadFull(r, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrFormat, io.ErrUnexpectedEOF)
	}
	return err
}
