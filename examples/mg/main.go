package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
)

// tolerance is how far the norm may be from the benchmark's, as a part of that.
const tolerance = 1e-8

func main() {
	name := flag.String("class", "S", "the size of the problem: S, W, A, B or C")
	flag.Parse()
	log.SetFlags(0)
	c, ok := classes[*name]
	if !ok {
		log.Fatalf("mg: -class is %q, want S, W, A, B or C", *name)
	}

	a, err := auto.Open()
	if err != nil {
		log.Fatal("mg: ", err)
	}
	if err := run(context.Background(), os.Stdout, a, c); err != nil {
		log.Fatal("mg: ", err)
	}
	a.Close()
}

// run solves one class, and verifies the result.
func run(ctx context.Context, out io.Writer, a acc.Accelerator, c class) error {
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	m := newSolver(s, c)
	if err := s.Sync(ctx); err != nil {
		return err
	}

	start := time.Now()
	got, err := m.solve(ctx, s)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d³ points on %s: %d iterations in %.3fs\n", c.side, a.Info(), c.iterations, time.Since(start).Seconds())
	fmt.Fprintf(out, "L2 norm %.12e\n", got)
	if !(math.Abs(got-c.norm) <= tolerance*c.norm) {
		return fmt.Errorf("the norm should be %.12e", c.norm)
	}
	fmt.Fprintln(out, "verified")
	return nil
}
