package hpc

import (
	"encoding/binary"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

var histogramBaseline = harness.Program{Name: "histogram"}

func init() {
	harness.Register(harness.Workload{Name: "hpc/histogram", Builds: histogramBaseline.Builds(), Setup: setupHistogram})
}

const (
	bins = 256

	// bytesPerBlock is enough work to hide the cost of merging a block's counts.
	bytesPerBlock = 64 << 10
)

// histogram adds to counts the occurrences of each byte in words, whose length is
// a multiple of four.
//
//suri:kernel
func histogram(t *device.Thread, counts []uint32, words []uint32) {
	local := device.Shared[uint32](t, bins)
	for bin := range t.Threads(bins) {
		local[bin] = 0
	}
	t.Sync()
	for i := range t.Grid(len(words) / 4) {
		for _, word := range device.Load[[4]uint32](words, 4*i) {
			for k := range 4 {
				device.AtomicAdd(&local[uint8(word>>(8*k))], 1)
			}
		}
	}
	t.Sync()
	for bin := range t.Threads(bins) {
		device.AtomicAdd(&counts[bin], local[bin])
	}
}

func setupHistogram(env *harness.Env) (harness.Case, error) {
	n := env.Size(1<<28, 2*bytesPerBlock)
	bytes, want := make([]uint8, n), make([]uint32, bins)
	for i := 0; i < n; i += 8 {
		binary.LittleEndian.PutUint64(bytes[i:], env.Rand.Uint64())
	}
	for _, b := range bytes {
		want[b]++
	}
	check := func(got []uint32) error { return harness.Equal(got, want) }

	counts, data := harness.Alloc[uint32](env, bins), harness.Upload(env, bytes)
	launch := func() {
		acc.Fill(env.Stream, counts, 0)
		launchHistogram(env.Stream, acc.Blocks(n/bytesPerBlock), counts, acc.Cast[uint32](data))
	}
	return harness.Case{
		Ours: harness.BusyKernel(env, launch, counts, check),
		Baseline: harness.Native(env, histogramBaseline,
			harness.Values{"n": n}, harness.Values{"data": bytes}, bins, check),
		Bytes: int64(n),
	}, nil
}
