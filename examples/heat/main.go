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

	a, err := auto.Open()
	if err != nil {
		log.Fatal("heat: ", err)
	}
	if err := run(context.Background(), os.Stdout, a, p, *strips, *picture); err != nil {
		log.Fatal("heat: ", err)
	}
	a.Close()
}

func run(ctx context.Context, out io.Writer, a acc.Accelerator, p problem, strips int, picture string) error {
	if p.n < minCells {
		return fmt.Errorf("%d rows are too few to resolve the solution: want at least %d", p.n, minCells)
	}
	return runTeam(ctx, strips, func(ctx context.Context, tm team) error {
		if p.n < 2*tm.size() {
			return fmt.Errorf("%d rows are too few for %d strips: each needs two", p.n, tm.size())
		}
		part, err := solve(ctx, a, p, tm)
		if err != nil {
			return err
		}
		u, err := tm.gather(ctx, part)
		if err != nil || tm.rank() > 0 {
			return err
		}

		largest := p.largestError(u)
		fmt.Fprintf(out, "%d steps of %d×%d points in %d strips on %s\n", p.steps, p.n, p.n, tm.size(), a.Info())
		fmt.Fprintf(out, "largest error %.3g, checksum %08x\n", largest, checksum(u))
		if !(largest <= p.tolerance()) {
			return fmt.Errorf("the error should be under %.3g", p.tolerance())
		}
		return writePicture(picture, p, u)
	})
}

// checksum is the same however the square is split.
func checksum(u []float64) uint32 {
	var bytes []byte
	for _, v := range u {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(v))
	}
	return crc32.ChecksumIEEE(bytes)
}
