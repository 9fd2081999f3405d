package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
)

const (
	tolerance = 1e-10
	maxSide   = 20_000 // the matrix's indices are int32
)

func main() {
	side := flag.Int("n", 512, "points along a side of the grid")
	flag.Parse()
	log.SetFlags(0)
	if *side < 1 || *side > maxSide {
		log.Fatalf("cg: -n is %d, want 1 to %d", *side, maxSide)
	}

	a, err := auto.Open()
	if err != nil {
		log.Fatal("cg: ", err)
	}
	if err := run(context.Background(), os.Stdout, a, *side); err != nil {
		log.Fatal("cg: ", err)
	}
	a.Close()
}

// run solves a system whose answer is known, and compares.
func run(ctx context.Context, out io.Writer, a acc.Accelerator, side int) error {
	m, want := poisson(side), randomVector(side*side)
	start := time.Now()
	got, iterations, err := solve(ctx, a, m, m.times(want), tolerance)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d unknowns on %s: %d iterations in %.3fs\n", len(want), a.Info(), iterations, time.Since(start).Seconds())

	for i := range got {
		got[i] -= want[i]
	}
	relative := math.Sqrt(dot(got, got) / dot(want, want))
	fmt.Fprintf(out, "relative error %g\n", relative)
	if condition := float64(side * side); !(relative <= condition*tolerance) {
		return fmt.Errorf("the error should be under %g", condition*tolerance)
	}
	return nil
}

func randomVector(n int) []float64 {
	random, x := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}
