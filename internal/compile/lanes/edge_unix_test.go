//go:build unix

package lanes_test

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// fenced returns n elements that begin just after a page that cannot be touched, or end just before one.
func fenced[T any](t *testing.T, n int, atEnd bool, f func(int) T) []T {
	t.Helper()
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	open := memory[page : 2*page]
	require.NoError(t, unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE))
	if atEnd {
		open = open[page-n*int(unsafe.Sizeof(f(0))):]
	}
	x := unsafe.Slice((*T)(unsafe.Pointer(&open[0])), n)
	copy(x, series(n, f))
	return x
}

func TestMaskedLanesTouchNoMemory(t *testing.T) {
	type args = suriArgs_edges
	for _, n := range []int{1, 13, 30} {
		for _, atEnd := range []bool{false, true} {
			require.NoError(t, likeGo(t, suriKernel_edges, func() args {
				return args{
					fenced(t, n, atEnd, func(i int) float64 { return float64(i) }), fenced(t, n, atEnd, func(i int) float32 { return float32(i) }),
					fenced(t, n, atEnd, func(i int) uint8 { return uint8(i) }), fenced(t, n, atEnd, func(i int) int32 { return int32(i) }), 150,
				}
			}))
		}
	}
}
