package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/suri/suri/acc/device"
)

// pieceBytes is how much is read at first. Memory grows with the data, not with what a header claims.
const pieceBytes = 1 << 20

// An Array is a whole file.
type Array[T any] struct {
	Shape       []int
	ColumnMajor bool
	Values      []T
}

// typeCode returns NumPy's name for T without the byte order, such as "f8".
func typeCode[T any]() (string, error) {
	t, letter := reflect.TypeFor[T](), ""
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[device.BFloat16]():
	case t == reflect.TypeFor[device.Float16](), zero.CanFloat():
		letter = "f"
	case zero.CanInt():
		letter = "i"
	case zero.CanUint():
		letter = "u"
	case zero.CanComplex():
		letter = "c"
	case t.Kind() == reflect.Bool:
		letter = "b"
	}
	if letter == "" {
		return "", fmt.Errorf("NumPy has no type for %v; use a view of numbers or bools", t)
	}
	return fmt.Sprint(letter, t.Size()), nil
}

// hostOrder returns the mark of this machine's byte order.
func hostOrder() string {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return "<"
	}
	return ">"
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// WriteArray writes a whole file, for values in row-major order.
func WriteArray[T any](w io.Writer, shape []int, values []T) error {
	code, err := typeCode[T]()
	if err != nil {
		return err
	}
	descr, tuple := hostOrder()+code, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(shape), "[]")), ", ")
	if code[1:] == "1" {
		descr = "|" + code
	}
	if len(shape) == 1 {
		tuple += ","
	}
	if _, err := w.Write(appendHeader(nil, descr, "("+tuple+")")); err != nil {
		return err
	}
	_, err = w.Write(bytesOf(values))
	return err
}

// ReadArray reads a whole array with rank axes, and nothing after it. Its elements must be of T's
// type, or floats of any size if T is a float32 or float64.
func ReadArray[T any](r io.Reader, rank int) (a Array[T], err error) {
	want, err := typeCode[T]()
	if err != nil {
		return a, err
	}
	header, err := readHeader(r)
	if err != nil {
		return a, err
	}
	descr, shape, columnMajor, err := fields(header)
	n := 0
	if a.ColumnMajor = columnMajor; err == nil {
		a.Shape, n, err = parseShape(shape, rank)
	}
	if err != nil {
		return a, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	name := strings.Trim(descr, `'" `)
	code, swap := strings.TrimLeft(name, "<>|="), strings.ContainsAny(name, "<>") && !strings.HasPrefix(name, hostOrder())
	switch converts := want == "f4" || want == "f8"; {
	case code == want:
		a.Values, err = readValues[T](r, n, swap)
	case converts && code == "f2":
		a.Values, err = readFloats[T](r, n, swap, func(x device.Float16) float64 { return float64(x.Float32()) })
	case converts && code == "f4":
		a.Values, err = readFloats[T](r, n, swap, func(x float32) float64 { return float64(x) })
	case converts && code == "f8":
		a.Values, err = readFloats[T](r, n, swap, func(x float64) float64 { return x })
	default:
		err = fmt.Errorf("%w: its type is %s, but that of %v is '%s'; convert it with astype", ErrFormat, descr, reflect.TypeFor[T](), want)
	}
	return a, err
}

// parseShape returns the lengths in a tuple, and their product.
func parseShape(tuple string, rank int) (shape []int, n int, err error) {
	const widest = 16 // bytes of a value
	n = 1
	for _, field := range strings.FieldsFunc(tuple, func(c rune) bool { return strings.ContainsRune("(), ", c) }) {
		length, err := strconv.Atoi(field)
		if err != nil || length < 0 || n > math.MaxInt/widest/max(length, 1) {
			return nil, 0, fmt.Errorf("its shape %s is too large, or not made of lengths", tuple)
		}
		shape, n = append(shape, length), n*max(length, 1)
	}
	if len(shape) != rank {
		return nil, 0, fmt.Errorf("its shape %s has %d axes, not %d", tuple, len(shape), rank)
	}
	return shape, n * min(slices.Min(shape), 1), nil
}

func readValues[T any](r io.Reader, n int, swap bool) (values []T, err error) {
	t := reflect.TypeFor[T]()
	size := int(t.Size())
	for done := 0; done < n; done = len(values) {
		more := min(n-done, max(done, pieceBytes/size))
		values = slices.Grow(values, more)[:done+more]
		if err := readFull(r, bytesOf(values[done:])); err != nil {
			return nil, err
		}
	}
	switch data := bytesOf(values); {
	case t.Kind() == reflect.Bool:
		for i, b := range data {
			data[i] = min(b, 1)
		}
	case swap:
		if reflect.Zero(t).CanComplex() {
			size /= 2
		}
		for number := range slices.Chunk(data, size) {
			slices.Reverse(number)
		}
	}
	return values, nil
}

// readFloats reads floats of type S, for a T whose underlying type is float32 or float64.
func readFloats[T, S any](r io.Reader, n int, swap bool, widen func(S) float64) ([]T, error) {
	stored, err := readValues[S](r, n, swap)
	values := make([]T, len(stored))
	for i, x := range stored {
		if p := unsafe.Pointer(&values[i]); unsafe.Sizeof(values[i]) == 4 {
			*(*float32)(p) = float32(widen(x))
		} else {
			*(*float64)(p) = widen(x)
		}
	}
	return values, err
}
