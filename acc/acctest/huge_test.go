//go:build linux && (amd64 || arm64)

package acctest_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

// huge returns n zero bytes. On the CPU they are mapped here, because Go may
// touch every page of what it allocates.
func (r rig) huge(n int) (acc.Buffer[uint8], error) {
	if r.acc.Info().Backend != "cpu" {
		return acc.Alloc[uint8](r.acc, n)
	}
	pages, err := syscall.Mmap(-1, 0, n, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
	require.NoError(r, err)
	r.Cleanup(func() { require.NoError(r, syscall.Munmap(pages)) })
	return acc.Wrap(r.acc, pages)
}

func TestOffsetsAbove32Bits(t *testing.T) {
	conform(t, func(r rig) {
		const far = 1<<32 + 8
		x, err := r.huge(far + 16)
		require.NoError(r, err)
		s := r.stream()
		acc.Upload(s, x.Slice(far, far+2), []uint8{1, 2})
		acc.Fill(s, x.Slice(far+2, far+3), 3)
		r.poke(s, x, far+3)
		acc.Copy2D(s, x.Slice(4, x.Len()), far, x, far, 2, 4)
		require.Equal(r, []uint8{1, 2, 3, 7, 1, 2, 3, 7}, acctest.Download(r, s, x.Slice(far, far+8)))
		require.Equal(r, make([]uint8, 32), acctest.Download(r, s, x.Slice(0, 32)))

		if r.acc.Info().Backend != "cpu" { // where this would touch every page
			acc.Fill(s, x, 5)
			require.Equal(r, []uint8{5}, acctest.Download(r, s, x.Slice(far+15, far+16)))
		}
	})
}
