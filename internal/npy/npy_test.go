package npy_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/npy"
)

func file(header, data string) []byte {
	start := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return append(start, header+data...)
}

func header(descr, order, shape string) string {
	return "{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }\n"
}

func TestRoundTrip(t *testing.T) {
	want := []float32{1, -2.5, 0, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.Inf(-1))}
	data := npy.AppendHeader(nil, 3, 2)
	require.Zero(t, len(data)%64)
	m, err := npy.NewReader(iotest.OneByteReader(bytes.NewReader(npy.AppendValues(data, want))))
	require.NoError(t, err)
	require.Equal(t, [2]int64{3, 2}, [2]int64{m.Rows, m.Columns})
	got := make([]float32, 6)
	require.NoError(t, m.Read(got[:2]))
	require.NoError(t, m.Read(got[2:]))
	require.Equal(t, want, got)
	require.ErrorIs(t, m.Read(got[:1]), io.ErrUnexpectedEOF)
}

func TestOtherTypesAndVersions(t *testing.T) {
	const reordered = `{"shape":(1,1,),"fortran_order":False,"descr":"<f2"}`
	for _, data := range [][]byte{
		file(header("'<f2'", "False", "(1, 1)"), "\x00\xbe"),
		file(header("'>f4'", "False", "(1, 1)"), "\xbf\xc0\x00\x00"),
		file(header("'<f8'", "False", "(1, 1)"), "\x00\x00\x00\x00\x00\x00\xf8\xbf"),
		append(binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(len(reordered))), reordered+"\x00\xbe"...),
	} {
		m, err := npy.NewReader(bytes.NewReader(data))
		require.NoError(t, err, "%q", data)
		got := make([]float32, 1)
		require.NoError(t, m.Read(got))
		require.Equal(t, []float32{-1.5}, got)
	}
}

func TestBadInput(t *testing.T) {
	for want, data := range map[string][]byte{
		"unexpected EOF":         file(header("'<f4'", "False", "(1, 1)"), "")[:20],
		`it begins "PK`:          []byte("PK\x03\x04 an .npz archive"),
		"version 4":              []byte("\x93NUMPY\x04\x00\x00\x00"),
		"claims 4294967295":      []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"lacks":                  file("{}", ""),
		"type is '<i8'":          file(header("'<i8'", "False", "(1, 1)"), ""),
		"type is [('a'":          file(header("[('a', '<f4')]", "False", "(1, 1)"), ""),
		"column order":           file(header("'<f4'", "True", "(2, 2)"), ""),
		"shape is (4,)":          file(header("'<f4'", "False", "(4,)"), ""),
		"shape is (1, 2, 3)":     file(header("'<f4'", "False", "(1, 2, 3)"), ""),
		"too large":              file(header("'<f4'", "False", "(4294967296, 4294967296)"), ""),
		"3 bytes of data, but i": file(header("'<f4'", "False", "(1, 1)"), "abc"),
	} {
		_, err := npy.NewReader(bytes.NewReader(data))
		require.ErrorIs(t, err, npy.ErrFormat)
		require.ErrorContains(t, err, want)
	}
}
