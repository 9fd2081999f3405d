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
