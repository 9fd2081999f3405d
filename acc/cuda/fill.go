//go:build cuda

package cuda

import (
	"bytes"
	"encoding/binary"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
)

// seedBytes is how much of a buffer is filled by strided writes, which are slow.
const seedBytes = 256 << 10

// Fill uses the driver's memset if the pattern repeats within a word. Otherwise
// it writes the start of dst a word of the pattern at a time, and doubles that.
func (q *queue) Fill(dst driver.Address, size int, pattern []byte) error {
	if size == 0 {
		return nil
	}
	start := cu.DevicePtr(dst.Device)
	repeats := func(width int) bool {
		return len(pattern)%width == 0 && int(start)%width == 0 && bytes.Equal(pattern[width:], pattern[:len(pattern)-width])
	}
	return q.device.do(func() error {
		switch {
		case repeats(1):
			return cu.MemsetD8Async(start, pattern[0], int64(size), q.stream)
		case repeats(2):
			return cu.MemsetD16Async(start, binary.NativeEndian.Uint16(pattern), int64(size/2), q.stream)
		case repeats(4):
			return cu.MemsetD32Async(start, uint(binary.NativeEndian.Uint32(pattern)), int64(size/4), q.stream)
		}
		done := size // the driver would copy pinned memory on the host, and wait
		if dst.Space == driver.Global {
			done = min(size, max(1, seedBytes/len(pattern))*len(pattern))
		}
		err := q.stripe(start, done/len(pattern), pattern)
		for ; done < size && err == nil; done *= 2 {
			err = q.move(dst.Add(done), dst, min(done, size-done))
		}
		return err
	})
}

// stripe writes count copies of pattern, treating them as the rows of a matrix.
func (q *queue) stripe(start cu.DevicePtr, count int, pattern []byte) (err error) {
	pitch, rows := int64(len(pattern)), int64(count)
	words := pitch%4 == 0 && start%4 == 0
	for i := 0; i < len(pattern) && err == nil; {
		if column := start + cu.DevicePtr(i); words {
			err = cu.MemsetD2D32Async(column, pitch, uint(binary.NativeEndian.Uint32(pattern[i:])), 1, rows, q.stream)
			i += 4
		} else {
			err = cu.MemsetD2D8Async(column, pitch, pattern[i], 1, rows, q.stream)
			i++
		}
	}
	return err
}
