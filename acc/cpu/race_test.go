//go:build race

package cpu_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/acc/internal/racetest"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/stream"
)

// A plant is a program with a race, unless it is told to be correct.
type plant func(t *testing.T, a acc.Accelerator, correct bool)

var plants = map[string]plant{
	"wait between kernels": handOver(func(s stream.Stream, x acc.Buffer[uint64]) { mix(s, x) }),
	"wait before a copy":   handOver(func(s stream.Stream, x acc.Buffer[uint64]) { acc.Download(s, make([]uint64, x.Len()), x) }),
	"wait before a host function": handOver(func(s stream.Stream, x acc.Buffer[uint64]) {
		host := x.Host()
		s.HostFunc(func(context.Context) error { host[0]++; return nil })
	}),
	"order between blocks": func(t *testing.T, a acc.Accelerator, correct bool) {
		blocks := map[bool]int{true: 1, false: 2}[correct] // the second starts after the first has ended
		probe.LaunchCollide(acctest.Stream(t, a), acc.Blocks(blocks).Threads(32), acctest.Alloc[uint64](t, a, 1))
	},
}

func mix(s stream.Stream, x acc.Buffer[uint64]) { probe.LaunchMix(s, acc.Over(x.Len()), x, 1) }

// handOver writes a buffer on one stream and uses it on another. The case is the
// hardest to detect: the first stream has long finished, and the host has touched
// it, its buffer and its accelerator since.
func handOver(use func(stream.Stream, acc.Buffer[uint64])) plant {
	return func(t *testing.T, a acc.Accelerator, correct bool) {
		first, second := acctest.Stream(t, a), acctest.Stream(t, a)
		x, err := acc.AllocPinned[uint64](a, 4)
		require.NoError(t, err)
		mix(first, x)
		written := first.Record()
		race.Disable()
		<-written.Done()
		race.Enable()

		mix(first, acctest.Alloc[uint64](t, a, 4))
		first.Record()
		if correct {
			second.Wait(written)
		}
		use(second, x)
	}
}

func TestSIMTReportsPlantedRaces(t *testing.T) {
	const twin = ", corrected"
	programs := make(map[string]func())
	for name, plant := range plants {
		run := func(correct bool) {
			a := open(t, cpu.WithExecutor(cpu.SIMT))
			plant(t, a, correct)
			require.NoError(t, a.Close())
		}
		programs[name], programs[name+twin] = func() { run(false) }, func() { run(true) }
	}
	reports := racetest.Reports(t, programs)
	for name := range plants {
		assert.GreaterOrEqual(t, reports[name], 95, name)
		assert.Zero(t, reports[name+twin], name)
	}
}
