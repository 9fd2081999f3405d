package main

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math"
	"os"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
)

func main() {
	var p problem
	flag.IntVar(&p.n, "n", 512, "points along a side")
	flag.IntVar(&p.steps, "steps", 2000, "time steps")
	strips := flag.Int("strips", 4, "subdomains; under MPI there is one to a rank instead")
	picture := flag.String("o", "heat.png", "the picture's `file`")
	flag.Parse()
	log.SetFlags(0)
	if p.steps < 0 || *strips < 1 {
		log.Fatal("heat: want -steps of 0 or more, and -strips of 1 or more")
	}
	if err := p.check(*strips); err != nil && !world.MPI { // before it starts so many
		log.Fatal("heat: ", err)
	}

	ctx := context.Background()
	err := world.Run(ctx, *strips, func(c *comm.Comm) error {
		a, err := auto.OpenNth(c.NodeRank())
		if err != nil {
			return err
		}
		defer a.Close()
		return run(ctx, os.Stdout, a, c, p, *picture)
	})
	if err != nil {
		log.Fatal("heat: ", err)
	}
}

// run is one rank's work. Rank 0 reports.
func run(ctx context.Context, out io.Writer, a acc.Accelerator, c *comm.Comm, p problem, picture string) error {
	if err := p.check(c.Size()); err != nil {
		return err
	}
	s, err := newStrip(a, c, p)
	if err != nil {
		return err
	}
	took, err := s.solve(ctx, p.steps)
	if err != nil {
		return err
	}
	u, err := s.gather(ctx, p)
	if err != nil || c.Rank() > 0 {
		return err
	}

	log.Printf("the steps took %.3f s", took.Seconds())
	largest := p.largestError(u)
	fmt.Fprintf(out, "%d steps of %d×%d points in %d strips on %s\n", p.steps, p.n, p.n, c.Size(), a.Info())
	fmt.Fprintf(out, "largest error %.3g, checksum %08x\n", largest, checksum(u))
	if !(largest <= p.tolerance()) {
		return fmt.Errorf("the error should be under %.3g", p.tolerance())
	}
	return writePicture(picture, p, u)
}

// checksum is the same however the square is split.
func checksum(u []float64) uint32 {
	var bytes []byte
	for _, v := range u {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(v))
	}
	return crc32.ChecksumIEEE(bytes)
}
