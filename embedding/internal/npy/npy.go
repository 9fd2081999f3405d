package npy

import (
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

// ErrFormat reports input that is not a whole matrix of floats in row order.
var ErrFormat = errors.New("bad .npy data")

// AppendHeader appends the header of a float32 matrix in row order.
func AppendHeader(dst []byte, rows int64, columns int) []byte {
	text := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns)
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

// Reader reads a matrix of float16, float32 or float64, of either byte order.
type Reader struct {
	Rows, Columns int64

	r      io.Reader
	order  binary.ByteOrder
	size   int // of a value
	buffer []byte
}

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(\S[^,}]*)`)
	floatDescr = regexp.MustCompile(`^['"]([<>])f([248])['"]\s*$`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*(\([^)]*\))`)
	shapeOf2D  = regexp.MustCompile(`^\(\s*(\d+)\s*,\s*(\d+)\s*,?\s*\)$`)
)

// NewReader reads the header. If r can seek, it also checks that the data is all there.
func NewReader(r io.Reader) (*Reader, error) {
	text, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	m := &Reader{r: r}
	if err := m.parse(text); err != nil {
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

func (m *Reader) parse(header string) error {
	descr, order, shape := descrField.FindStringSubmatch(header), orderField.FindStringSubmatch(header), shapeField.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return errors.New("its header lacks descr, fortran_order or shape")
	}
	float := floatDescr.FindStringSubmatch(descr[1])
	if float == nil {
		return fmt.Errorf("its type is %s, not float16, float32 or float64", descr[1])
	}
	m.order, m.size = binary.LittleEndian, int(float[2][0]-'0')
	if float[1] == ">" {
		m.order = binary.BigEndian
	}
	if order[1] == "True" {
		return errors.New("it is in column order; save numpy.ascontiguousarray of it")
	}
	sizes := shapeOf2D.FindStringSubmatch(shape[1])
	if sizes == nil {
		return fmt.Errorf("its shape is %s, not (rows, columns)", shape[1])
	}
	var rowsErr, columnsErr error
	m.Rows, rowsErr = strconv.ParseInt(sizes[1], 10, 64)
	m.Columns, columnsErr = strconv.ParseInt(sizes[2], 10, 64)
	if rowsErr != nil || columnsErr != nil || m.Rows > math.MaxInt64/int64(m.size)/max(m.Columns, 1) {
		return fmt.Errorf("its shape %s is too large", shape[1])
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
	if n := len(values) * m.size; n > len(m.buffer) {
		m.buffer = make([]byte, n)
	}
	if err := readFull(m.r, m.buffer[:len(values)*m.size]); err != nil {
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

func readFull(r io.Reader, buffer []byte) error {
	_, err := io.ReadFull(r, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrFormat, io.ErrUnexpectedEOF)
	}
	return err
}
