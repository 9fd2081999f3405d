package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
)

//go:generate go tool surigen

// basis sets q to the n by n matrix of the discrete sine transform, which is its own inverse.
//
//suri:kernel
func basis(t *device.Thread, q []float64, n int) {
	step := math.Pi / float64(n+1)
	for row, col := range t.Grid2(n, n) {
		q[row*n+col] = math.Sqrt(2/float64(n+1)) * math.Sin(step*float64((row+1)*(col+1)))
	}
}

// distance raises largest[0] to the greatest difference between m and the identity.
//
//suri:kernel
func distance(t *device.Thread, largest, m []float64, n int) {
	var mine float64
	for row, col := range t.Grid2(n, n) {
		value := m[row*n+col]
		if row == col {
			value--
		}
		mine = max(mine, math.Abs(value))
	}
	if mine = device.BlockMax(t, mine); t.FirstInBlock() {
		device.AtomicMax(&largest[0], mine)
	}
}

func main() {
	log.SetFlags(0)
	a, err := auto.Open()
	if err != nil {
		log.Fatal("interop: ", err)
	}
	largest, err := run(context.Background(), a, 300)
	if err != nil {
		log.Fatal("interop: ", err)
	}
	fmt.Printf("on %s, the square that %s computed is within %.2g of the identity\n", a.Info(), library, largest)
	if !(largest < 1e-10) {
		log.Fatal("interop: that is too far")
	}
	a.Close()
}

// run squares a matrix that is its own inverse, and returns the largest error.
func run(ctx context.Context, a acc.Accelerator, n int) (float64, error) {
	s, err := a.NewStream()
	if err != nil {
		return 0, err
	}
	defer s.Close()
	q, square, largest := newMatrix(s, n), newMatrix(s, n), acc.AllocOn[float64](s, 1)
	acc.Fill(s, largest, 0)

	launchBasis(s, acc.Over2(n, n), q.buffer, n)
	multiply(s, square, q, q, n)
	launchDistance(s, acc.Over2(n, n), largest, square.buffer, n)

	result := make([]float64, 1)
	acc.Download(s, result, largest)
	err = s.Sync(ctx)
	return result[0], err
}
