//go:build mpi

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
	"github.com/suri/suri/stream"
)

var samples = flag.Int("samples", 15, "turns that each side takes")

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *samples < 1 {
		log.Fatal("ranks: want -samples of 1 or more")
	}
	ctx := context.Background()
	if err := world.Run(ctx, 1, func(c *comm.Comm) error { return run(ctx, c) }); err != nil {
		log.Fatal("ranks: ", err)
	}
}

func run(ctx context.Context, c *comm.Comm) error {
	a, err := auto.OpenNth(c.NodeRank())
	if err != nil {
		return err
	}
	defer a.Close()
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	if c.Rank() == 0 {
		fmt.Printf("%d ranks on %s\n%-10s %14s %12s %12s %8s\n", c.Size(), a.Info(), "call", "bytes to each", "Suri, µs", "C, µs", "speed")
	}
	for _, call := range []string{"Exchange", "AllToAll", "AllToAllV"} {
		for _, part := range []int{8, 1 << 20, 4 << 20, 32 << 20} {
			suri, base, err := measure(ctx, s, c, call, part)
			if err != nil {
				return err
			}
			if c.Rank() == 0 {
				fmt.Printf("%-10s %14d %12.1f %12.1f %8.2f\n", call, part, suri*1e6, base*1e6, base/suri)
			}
		}
	}
	return measureWaiting(ctx, s, c)
}

// measureWaiting prints the processor time of rank 0 with no call under way, and while the others are late for one.
func measureWaiting(ctx context.Context, s stream.Stream, c *comm.Comm) error {
	began := processorTime()
	time.Sleep(time.Second)
	idle := processorTime()
	if c.Rank() > 0 {
		time.Sleep(time.Second)
	}
	comm.Barrier(s, c)
	err := s.Sync(ctx)
	if c.Rank() == 0 {
		fmt.Printf("processor time in a second: %v idle, %v waiting for a late rank\n", idle-began, processorTime()-idle)
	}
	return err
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure returns the median seconds of a call that sends part bytes to each of its peers.
func measure(ctx context.Context, s stream.Stream, c *comm.Comm, call string, part int) (suri, base float64, err error) {
	ranks, size, times := c.Size(), part, min(max(2, (64<<20)/part), 500)
	if call != "Exchange" {
		size *= ranks
	}
	from, to := (c.Rank()+ranks-1)%ranks, (c.Rank()+1)%ranks
	src, cSrc, err := allocBoth(s, size)
	if err != nil {
		return 0, 0, err
	}
	defer src.Free()
	dst, cDst, err := allocBoth(s, size)
	if err != nil {
		return 0, 0, err
	}
	defer dst.Free()
	_, _ = rand.NewChaCha8([32]byte{byte(c.Rank())}).Read(cSrc)
	acc.Upload(s, src, slices.Clone(cSrc))
	offsets := acc.AllocOn[int32](s, ranks+1)
	for rank := range ranks + 1 {
		acc.Fill(s, offsets.Slice(rank, rank+1), int32(rank))
	}

	once, all := func() { comm.Exchange(s, c, dst, from, src, to) }, func() { cExchange(cDst, from, cSrc, to, times) }
	switch call {
	case "AllToAll":
		once, all = func() { comm.AllToAll(s, c, dst, src) }, func() { cAllToAll(cDst, cSrc, ranks, times) }
	case "AllToAllV":
		once = func() { comm.AllToAllV(s, c, dst, acc.Buffer[int32]{}, src, offsets, part) }
		all = func() { cAllToAllV(cDst, cSrc, ranks, times) }
	}
	enqueue := func() {
		for range times {
			once()
		}
	}

	var seconds [2][]float64
	for range *samples {
		for side, work := range []func(){enqueue, all} {
			comm.Barrier(s, c)
			if err := s.Sync(ctx); err != nil {
				return 0, 0, err
			}
			start := time.Now()
			work()
			if err := s.Sync(ctx); err != nil {
				return 0, 0, err
			}
			seconds[side] = append(seconds[side], time.Since(start).Seconds()/float64(times))
		}
	}

	want, got := slices.Clone(cDst), make([]byte, size)
	acc.Fill(s, dst, 0)
	once()
	acc.Download(s, got, dst)
	if err = s.Sync(ctx); err == nil && !bytes.Equal(got, want) {
		err = fmt.Errorf("%s of %d bytes: Suri and C differ", call, part)
	}
	return median(seconds[0]), median(seconds[1]), err
}

// allocBoth returns memory for Suri and for C. On the CPU it is the same, because where a
// buffer lies can change the speed of a copy by a third.
func allocBoth(s stream.Stream, size int) (acc.Buffer[byte], []byte, error) {
	b, err := acc.AllocPinned[byte](acc.Of(s), size)
	if acc.Of(s).Info().Backend == "cpu" {
		return b, b.Host(), err
	}
	return acc.AllocOn[byte](s, size), b.Host(), err
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
