package views_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/stream"
)

// npyFile returns a file as NumPy writes it.
func npyFile(t *testing.T, descr, fortran, shape string, values any) *bytes.Buffer {
	t.Helper()
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", descr, fortran, shape))
	file := bytes.NewBufferString("\x93NUMPY\x01\x00\x76\x00" + header)
	order := map[bool]binary.ByteOrder{false: binary.LittleEndian, true: binary.BigEndian}[descr[0] == '>']
	require.NoError(t, binary.Write(file, order, values))
	return file
}

func written[T any](t *testing.T, s stream.Stream, v acc.View[T]) *bytes.Buffer {
	t.Helper()
	file := new(bytes.Buffer)
	views.WriteNPY(s, file, v)
	require.NoError(t, s.Sync(t.Context()))
	return file
}

func TestWriteNPY(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		u := acc.View2Of(acctest.Upload(t, s, []float64{1, 2, 3, 4, 5, 6}), 2, 3)
		assert.Equal(t, npyFile(t, "<f8", "False", "(2, 2)", []float64{2, 5, 3, 6}), written(t, s, u.Slice(1, 1, 3).Transpose()))
		assert.Equal(t, npyFile(t, "<f8", "False", "(2, 0)", []float64{}), written(t, s, u.Slice(1, 1, 1)))
		assert.Equal(t, npyFile(t, "|b1", "False", "(2,)", []bool{true, false}), written(t, s, acctest.Upload(t, s, []bool{true, false})))
		assert.Equal(t, npyFile(t, "<f2", "False", "(1,)", []uint16{9}), written(t, s, acctest.Upload(t, s, []device.Float16{9})))
		assert.Equal(t, npyFile(t, "<c16", "False", "(1,)", []complex128{2i}), written(t, s, acctest.Upload(t, s, []complex128{2i})))

		_, closed := io.Pipe()
		require.NoError(t, closed.Close())
		views.WriteNPY(s, closed, u)
		require.ErrorIs(t, s.Close(), io.ErrClosedPipe)

		s = acctest.Stream(t, a)
		views.WriteNPY(s, io.Discard, acctest.Alloc[device.BFloat16](t, a, 1))
		require.ErrorContains(t, s.Close(), "NumPy has no type for device.BFloat16")
	})
}

func TestReadNPYTakesEveryOrderAndWidth(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		for _, file := range []io.Reader{
			npyFile(t, "<f4", "False", "(2, 1, 3)", []float32{1, 2, 3, 4, 5, 6}),
			npyFile(t, ">f4", "True", "(2, 1, 3)", []float32{1, 4, 2, 5, 3, 6}),
			npyFile(t, ">f8", "False", "(2, 1, 3)", []float64{1, 2, 3, 4, 5, 6}),
			npyFile(t, "<f2", "False", "(2, 1, 3)", []uint16{0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600}),
		} {
			u, err := views.ReadNPY[acc.View3[float32]](s, file)
			require.NoError(t, err)
			assert.Equal(t, npyFile(t, "<f4", "False", "(2, 1, 3)", []float32{1, 2, 3, 4, 5, 6}), written(t, s, u))
		}

		long := numbered(300_000, 0, asInt32) // more than one piece
		both := io.MultiReader(npyFile(t, ">c8", "False", "(1,)", []complex64{1 + 2i}), npyFile(t, "<i4", "False", "(10, 3, 100, 100)", long))
		z, err := views.ReadNPY[acc.Buffer[complex64]](s, both)
		require.NoError(t, err)
		assert.Equal(t, []complex64{1 + 2i}, acctest.Download(t, s, z))
		u, err := views.ReadNPY[acc.View4[int32]](s, both)
		require.NoError(t, err)
		flat, _ := views.Flat(u)
		assert.Equal(t, long, acctest.Download(t, s, flat))
	})
}

func TestReadNPYSaysWhatIsWrong(t *testing.T) {
	s := acctest.Stream(t, acctest.Open(t, acctest.Targets()[0]))
	for message, file := range map[string]io.Reader{
		"its shape (6,) has 1 axes, not 2":             npyFile(t, "<i4", "False", "(6,)", make([]int32, 6)),
		"its shape () has 0 axes, not 2":               npyFile(t, "<i4", "False", "()", make([]int32, 1)),
		"its type is '<i8', but that of int32 is 'i4'": npyFile(t, "<i8", "False", "(1, 1)", make([]int64, 1)),
		"unexpected EOF":                               npyFile(t, "<i4", "False", "(1000000, 1000000)", make([]int32, 5)),
		"is too large":                                 npyFile(t, "<i4", "False", "(4294967296, 4294967296)", make([]int32, 5)),
		`it begins "PK`:                                strings.NewReader("PK\x03\x04 an .npz file"),
	} {
		_, err := views.ReadNPY[acc.View2[int32]](s, file)
		require.ErrorContains(t, err, message)
	}
	require.NoError(t, s.Close())
}
