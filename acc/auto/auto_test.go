package auto_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	fmt.Println(a.Info().Processors > 0)
	// Output: true
}

func TestDevicesBeginWithTheOneThatOpens(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	devices, err := auto.Devices()
	require.NoError(t, err)
	require.Equal(t, a.Info(), devices[0])
	require.Equal(t, "cpu", devices[len(devices)-1].Backend)
}

func TestProcessesTakeTheDevicesInTurn(t *testing.T) {
	devices, err := auto.Devices()
	require.NoError(t, err)
	gpus := max(1, len(devices)-1)
	a := acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return auto.OpenNth(gpus + 1) }})
	require.Equal(t, devices[1%gpus], a.Info())

	_, err = auto.OpenNth(-1)
	require.ErrorIs(t, err, acc.ErrArgument)
}
