package kernels

import "github.com/suri/suri/acc"

// Tiles holds the items in each kind of tile, so that tests can aim at the edges.
type Tiles struct{ Scan32, Light, Sort, Bucket, Reduce, Tally int }

func TilesOf(a acc.Accelerator) Tiles {
	return Tiles{
		Scan32: acc.Tune(a, scanBytesCPU, scanBytesGPU) / 4,
		Light:  acc.Tune(a, lightTileCPU, lightTileGPU),
		Sort:   acc.Tune(a, sortTileCPU, sortThreadPairs*blockThreads),
		Bucket: acc.Tune(a, bucketTileCPU, bucketThreadIDs*blockThreads),
		Reduce: reducePart,
		Tally:  acc.Tune(a, tallyTileCPU, tallyTileGPU),
	}
}
