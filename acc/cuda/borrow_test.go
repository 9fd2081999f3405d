//go:build cuda

package cuda_test

// These tests launch no kernel, so internal/cuda/setuptest also runs them on a stand-in driver.

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cuda"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// asLibrary makes the test's goroutine a thread of another library, with a GPU's primary context.
func asLibrary(t *testing.T, ordinal int) {
	t.Helper()
	runtime.LockOSThread() // and the thread ends with the test
	context, err := cu.Device(ordinal).RetainPrimaryCtx()
	require.NoError(t, err)
	require.NoError(t, cu.SetCurrentContext(context))
}

func malloc(t *testing.T, size int64) uintptr {
	t.Helper()
	p, err := cu.MemAlloc(size)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cu.MemFree(p)) })
	return uintptr(p)
}

func addressOf[T any](b acc.Buffer[T]) uintptr {
	return uintptr(engine.Elements[T](b).Region().Address().Device)
}

func handleOf(s cu.Stream) uintptr { return uintptr(unsafe.Pointer(s.C())) }

func TestWrapPointerTakesEachKindOfMemory(t *testing.T) {
	asLibrary(t, 0)
	a, other := open(t), open(t)
	managed, err := cu.MemAllocManaged(64, cu.AttachGlobal)
	require.NoError(t, err)
	defer func() { require.NoError(t, cu.MemFree(managed)) }()
	pinned, err := acc.AllocPinned[int32](other, 16)
	require.NoError(t, err)
	pooled := acctest.Alloc[int32](t, other, 16)
	defer pooled.Free()
	mapped, err := engine.DeviceOf(other).Driver().Reserve(64)
	require.NoError(t, err)
	defer mapped.Free()
	require.NoError(t, mapped.Commit())

	s, want := acctest.Stream(t, a), []int32{1, 2, 3}
	for kind, pointer := range map[string]uintptr{
		"device": malloc(t, 64), "managed": uintptr(managed), "pinned": addressOf(pinned),
		"pooled": addressOf(pooled), "mapped": uintptr(mapped.Address().Device),
	} {
		x, err := acc.WrapPointer[int32](a, pointer+52, 3, nil)
		require.NoError(t, err, kind)
		acc.Upload(s, x, want)
		require.Equal(t, want, acctest.Download(t, s, x), kind)
		require.Equal(t, kind == "pinned", x.Host() != nil, kind)
		x.Free()
	}
	require.Equal(t, want, pinned.Host()[13:])
}

func TestWrapPointerRefusesWhatAKernelWouldFaultOn(t *testing.T) {
	asLibrary(t, 0)
	a, pageable := open(t), make([]byte, 1<<16)
	_, err := acc.WrapPointer[byte](a, uintptr(unsafe.Pointer(&pageable[0])), len(pageable), nil)
	require.ErrorIs(t, err, acc.ErrArgument)
	require.ErrorContains(t, err, "not pinned")

	const size = 2 << 20
	_, err = acc.WrapPointer[byte](a, malloc(t, size)+16, size-15, nil)
	require.ErrorIs(t, err, acc.ErrArgument)
	require.ErrorContains(t, err, "the allocation ends 2097136 bytes after")
}

func TestWrapRefusesWhatIsOnAnotherGPU(t *testing.T) {
	if devices, _ := cuda.Devices(); len(devices) < 2 {
		t.Skip("needs two GPUs")
	}
	asLibrary(t, 1)
	_, err := acc.WrapPointer[byte](open(t), malloc(t, 8), 8, nil)
	require.ErrorIs(t, err, acc.ErrForeign)
	require.ErrorContains(t, err, "is on GPU 1")
}

func TestWrapLeavesAThreadItsOwnContext(t *testing.T) {
	runtime.LockOSThread()
	own, err := cu.Device(0).MakeContext(cu.SchedAuto)
	require.NoError(t, err)
	defer func() { require.NoError(t, own.Destroy()) }()
	pointer, err := cu.MemAlloc(8)
	require.NoError(t, err)
	theirs, err := cu.MakeStream(cu.NonBlocking)
	require.NoError(t, err)

	a := open(t)
	_, err = acc.WrapPointer[byte](a, uintptr(pointer), 8, nil)
	require.ErrorIs(t, err, acc.ErrForeign)
	_, err = cuda.WrapStream(a, handleOf(theirs))
	require.ErrorContains(t, err, "not in the primary context")

	s, x := acctest.Stream(t, a), acctest.Alloc[byte](t, a, 8)
	g, err := acc.NewGraph(a, func(s stream.Stream) { acc.Fill(s, x, 1) })
	require.NoError(t, err)
	g.Launch(s)
	require.NoError(t, s.Sync(t.Context()))
	current, err := cu.CurrentContext()
	require.NoError(t, err)
	require.True(t, own == current, "the thread has context %v, but had %v", current, own)
}

func TestWrapStreamTakesTurnsWithItsOwner(t *testing.T) {
	asLibrary(t, 0)
	a := open(t)
	created, err := cu.MakeStream(cu.NonBlocking)
	require.NoError(t, err)
	const legacy = 1
	for handle, theirs := range map[uintptr]cu.Stream{0: cu.NoStream, legacy: cu.NoStream, handleOf(created): created} {
		s, err := cuda.WrapStream(a, handle)
		require.NoError(t, err)
		pointer := malloc(t, 3)
		x, err := acc.WrapPointer[byte](a, pointer, 3, nil)
		require.NoError(t, err)

		require.NoError(t, cu.MemsetD8Async(cu.DevicePtr(pointer), 1, 3, theirs))
		call(s, func(raw cu.Stream, _ []uintptr) error { // which leaves what follows to another thread
			require.Equal(t, handleOf(theirs), handleOf(raw))
			return nil
		})
		acc.Fill(s, x.Slice(1, 3), 2)
		require.NoError(t, s.Flush(t.Context()))
		require.NoError(t, cu.MemsetD8Async(cu.DevicePtr(pointer+2), 3, 1, theirs))

		require.Equal(t, []byte{1, 2, 3}, acctest.Download(t, s, x))
		require.NoError(t, s.Close())
	}
	require.NoError(t, created.Destroy(), "the stream is still its owner's")
}

func TestWrapStreamRefusesThePerThreadStreamAndACapture(t *testing.T) {
	const perThread = 2
	a := open(t)
	_, err := cuda.WrapStream(a, perThread)
	require.ErrorIs(t, err, acc.ErrArgument)

	var refusal error
	s, x := acctest.Stream(t, a), acctest.Alloc[byte](t, a, 8)
	g, err := acc.NewGraph(a, func(s stream.Stream) {
		acc.Fill(s, x, 1)
		call(s, func(capturing cu.Stream, _ []uintptr) error {
			_, refusal = cuda.WrapStream(a, handleOf(capturing))
			return nil
		})
	})
	require.NoError(t, err)
	g.Launch(s)
	require.NoError(t, s.Sync(t.Context()))
	require.ErrorContains(t, refusal, "capturing")
}
