package device_test

import (
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/device"
)

type Gas interface{ Pressure(density float64) float64 }

type Ideal struct{ Temperature float64 }

func (g Ideal) Pressure(density float64) float64 { return density * g.Temperature }

type Tabulated struct{ Table []float64 }

func (g Tabulated) Pressure(density float64) float64 { return g.Table[int(density)] }

//suri:kernel
//suri:instance Ideal
//suri:instance Tabulated
func pressures[G Gas](t *device.Thread, out, density []float64, gas G) {
	for i := range t.Grid(len(out)) {
		out[i] = gas.Pressure(density[i])
	}
}

// One kernel serves two equations of state, of which one holds a table.
func Example_functor() {
	a, err := cpu.Open()
	if err != nil {
		log.Fatal(err)
	}
	s, err := a.NewStream()
	if err != nil {
		log.Fatal(err)
	}
	out, density, table := acc.AllocOn[float64](s, 2), acc.AllocOn[float64](s, 2), acc.AllocOn[float64](s, 3)
	acc.Upload(s, density, []float64{1, 2})
	acc.Upload(s, table, []float64{0, 290, 560})
	ideal, measured := make([]float64, 2), make([]float64, 2)

	launchPressures(s, acc.Over(2), out, density, Ideal{Temperature: 300})
	acc.Download(s, ideal, out)
	launchPressures(s, acc.Over(2), out, density, TabulatedBuffers{Table: table})
	acc.Download(s, measured, out)

	if err := a.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ideal, measured)
	// Output: [300 600] [290 560]
}
