package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
)

var (
	goroutines = flag.Int("ranks", 2, "ranks, in a build without MPI")
	cores      = flag.Int("cores", 1, "cores of each rank")
	rows       = flag.Int64("rows", 4_000_000, "rows of the table")
	ids        = flag.Int("ids", 65_536*bagLength, "ids in a step, over all ranks")
	turns      = flag.Int("turns", 7, "turns that each side takes")
	pattern    = flag.String("run", "", "choose workloads by a regular expression")
	timelines  = flag.String("trace", "", "write each rank's timeline, and that of the one process, to this `folder`")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	chosen, err := regexp.Compile(*pattern)
	if err == nil && min(*cores, *ids, *turns) < 1 {
		err = errors.New("want -cores, -ids and -turns of 1 or more")
	}
	if err == nil {
		ctx := context.Background()
		err = world.Run(ctx, *goroutines, func(c *comm.Comm) error { return run(ctx, c, chosen) })
	}
	if err != nil {
		log.Fatal("sharded: ", err)
	}
}

// open returns a rank's GPU, or so many cores.
func open(c *comm.Comm, cores int) (acc.Accelerator, error) {
	a, err := auto.OpenNth(c.NodeRank())
	if err != nil || a.Info().Backend != "cpu" {
		return a, err
	}
	if err := a.Close(); err != nil {
		return nil, err
	}
	return cpu.Open(cpu.WithWorkers(cores))
}

func run(ctx context.Context, c *comm.Comm, chosen *regexp.Regexp) (err error) {
	own, err := open(c, *cores)
	if err != nil {
		return err
	}
	defer own.Close()
	all, err := open(c, *cores*c.Size())
	if err != nil {
		return err
	}
	defer all.Close()
	defer trace(own, fmt.Sprint("rank-", c.Rank()))(&err)
	if c.Rank() == 0 {
		defer trace(all, "one-process")(&err)
		fmt.Printf("%d ranks of %d cores on %s\n%-18s %10s %16s %7s\n", c.Size(), *cores, own.Info(), "step", "ranks, ms", "one process, ms", "speed")
	}
	for _, w := range workloads {
		if !chosen.MatchString(w.name) {
			continue
		}
		sharded, alone, err := measure(ctx, c, own, all, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		if c.Rank() == 0 {
			fmt.Printf("%-18s %10.1f %16.1f %7.2f\n", w.name, sharded*1e3, alone*1e3, alone/sharded)
		}
	}
	return nil
}

// trace starts a timeline, if -trace asks for it. The function that ends it adds any failure to err.
func trace(a acc.Accelerator, name string) func(err *error) {
	if *timelines == "" {
		return func(*error) {}
	}
	var text bytes.Buffer
	stop := acc.Trace(&text, a)
	return func(err *error) {
		*err = errors.Join(*err, stop(), os.WriteFile(filepath.Join(*timelines, name+".json"), text.Bytes(), 0o600))
	}
}

// measure returns, at rank 0, the median seconds of a step across the ranks and in one process.
func measure(ctx context.Context, c *comm.Comm, own, all acc.Accelerator, w workload) (sharded, alone float64, err error) {
	part, err := w.open(ctx, own, c, c.Size())
	if err != nil {
		return 0, 0, err
	}
	defer part.close()
	var whole *trainer
	if c.Rank() == 0 {
		if whole, err = w.open(ctx, all, nil, c.Size()); err != nil {
			return 0, 0, err
		}
		defer whole.close()
	}
	meet := func() error {
		comm.Barrier(part.s, c)
		return part.s.Sync(ctx)
	}
	var seconds [2][]float64
	for range *turns + 1 {
		for side, t := range []*trainer{part, whole} {
			if world.MPI {
				runtime.GOMAXPROCS([]int{*cores, *cores * c.Size()}[side])
			}
			start, err := time.Now(), error(nil)
			if t != nil {
				err = t.run(ctx)
			}
			if err := errors.Join(err, meet()); err != nil {
				return 0, 0, err
			}
			seconds[side] = append(seconds[side], time.Since(start).Seconds()/batches)
		}
	}
	if whole != nil {
		err = part.agrees(ctx, whole)
	}
	return median(seconds[0][1:]), median(seconds[1][1:]), err // the first turn warms up
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
