package cuda_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cuda"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func ExampleCall() {
	a, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float32](a, 1000)

	cuda.Call(s, func(stream uintptr, addresses []uintptr) error {
		// Through cgo: cublasSetStream(handle, stream), then cublasSscal on addresses[0].
		fmt.Printf("stream %#x, buffer %#x\n", stream, addresses[0])
		return nil
	}, cuda.PointerTo(x))
	fmt.Println(s.Sync(context.Background()))
}

func TestCallRefusesACPUStream(t *testing.T) {
	s := acctest.Stream(t, acctest.Open(t, acctest.Targets()[0]))
	cuda.Call(s, func(uintptr, []uintptr) error { return nil })
	require.ErrorIs(t, s.Sync(t.Context()), acc.ErrArgument)
}

// A function that C calls with its own stream and memory. A real one would keep the stream.
func ExampleWrapStream() {
	var handle, pointer uintptr // a cudaStream_t, and 1000 floats from cudaMalloc
	a, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, err := cuda.WrapStream(a, handle)
	if err != nil {
		fmt.Println(err)
		return
	}
	x, err := acc.WrapPointer[float32](a, pointer, 1000, nil)
	s.Fail(err)
	defer x.Free()

	acc.Fill(s, x, 1)
	err = s.Flush(context.Background()) // the owner's next kernel will see the ones
	fmt.Println(err)
}

func TestWrapStreamRefusesTheCPU(t *testing.T) {
	_, err := cuda.WrapStream(acctest.Open(t, acctest.Targets()[0]), 0)
	require.ErrorIs(t, err, acc.ErrArgument)
}
