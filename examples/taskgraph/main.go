package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/examples/taskgraph/cputime"
)

func main() {
	var g graph
	flag.IntVar(&g.domains, "domains", 4, "subdomains, each with a stream")
	flag.IntVar(&g.steps, "steps", 250, "time steps")
	flag.IntVar(&g.cells, "cells", 4096, "cells in a subdomain")
	flag.DurationVar(&g.latency, "latency", 2*time.Millisecond, "how long a message takes to arrive")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, g); err != nil {
		fmt.Fprintln(os.Stderr, "taskgraph:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, g graph) error {
	if g.domains < 2 || g.steps < 1 || g.cells < 1 {
		return fmt.Errorf("need 2 or more domains and at least 1 step and cell, but got %d, %d and %d", g.domains, g.steps, g.cells)
	}
	a, err := auto.Open()
	if err != nil {
		return err
	}
	defer a.Close()

	fmt.Fprintf(out, "%d tasks on %v\n", g.domains*g.steps, a.Info())
	for _, driver := range []struct {
		name  string
		drive func(*simulation)
	}{{"polling master", byPolling}, {"host functions", byHostFunctions}} {
		sim, err := g.start(ctx, a)
		if err != nil {
			return err
		}
		start, used := time.Now(), cputime.Used()
		driver.drive(sim)
		if err := a.Sync(ctx); err != nil {
			return err
		}
		wall, cpu := time.Since(start), cputime.Used()-used
		if err := sim.check(); err != nil {
			return fmt.Errorf("%s: %w", driver.name, err)
		}
		fmt.Fprintf(out, "%s: %7.1f ms elapsed, %7.1f ms of processor time (%.2f cores)\n",
			driver.name, wall.Seconds()*1e3, cpu.Seconds()*1e3, cpu.Seconds()/wall.Seconds())
	}
	return nil
}
