//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/engine"
)

// PyTorch's expandable segments are such ranges: the driver gives the size of all that is reserved.
func TestWrapPointerTakesOnlyTheMappedPartOfARange(t *testing.T) {
	a, err := Open(0)
	require.NoError(t, err)
	defer a.Close()
	d, _ := engine.DeviceOf(a).Driver().(*device)
	const half = 2 << 20 // whole pages
	reserved, err := d.Reserve(2 * half)
	require.NoError(t, err)
	start := reserved.Address().Device
	wrap := func(offset uint64, n int) error {
		x, err := acc.WrapPointer[byte](a, uintptr(start+offset), n, nil)
		x.Free()
		return err
	}

	require.NoError(t, d.do(func() error { return mapMemory(d.device, start, half) }))
	require.NoError(t, wrap(0, half))
	require.ErrorContains(t, wrap(0, half+1), "fewer are mapped")
	require.ErrorIs(t, wrap(half, 1), acc.ErrArgument)

	require.NoError(t, d.do(func() error { return mapMemory(d.device, start+half, half) }))
	require.NoError(t, wrap(0, 2*half), "a buffer may span mappings")
	require.NoError(t, d.do(func() error { return freeAddresses(start, 2*half, true) }))
}
