package tables

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

func init() {
	harness.Register(harness.Workload{Name: "embedding/l2/lookup", Backend: "cpu", Setup: lookupOnAllCores})
	for _, gib := range []int{1, 16} {
		harness.Register(harness.Workload{Name: fmt.Sprintf("embedding/l2/%dGiB", gib), Backend: "cuda", Setup: overTheBus(gib)})
	}
}

// l2 is a nearly full cache in pinned memory, and a request whose keys all hit.
type l2 struct {
	env       *harness.Env
	cache     *cache.Cache
	request   cache.Request
	keys      acc.Buffer[int64]
	positions acc.Buffer[int64]
	rows      cache.Rows // on the device
}

func newL2(env *harness.Env, lines int) (*l2, error) {
	s, cached, n := env.Stream, lines/4*3, env.Size(1<<18, 256)
	hash := cache.NewHash(int64(cached))
	c, err := cache.New(s, cache.Config{Lines: lines, Stride: width, Hash: hash, Pinned: true})
	if err != nil {
		return nil, err
	}
	env.Cleanup(c.Free)
	all := cache.Request{Keys: harness.Alloc[int64](env, cached), Lines: harness.Alloc[int64](env, cached), Victims: harness.Alloc[int64](env, cached)}
	launchCount(s, acc.Over(cached), all.Keys)
	c.Advance(0)
	c.Claim(s, all)

	// Tables sort their keys by rank anyway, to find the distinct ones.
	keys := make([]int64, n)
	for i := range keys {
		keys[i] = int64(i*(cached/n) + env.Rand.IntN(cached/n))
	}
	slices.SortFunc(keys, func(a, b int64) int { return cmp.Compare(hash.Rank(a), hash.Rank(b)) })
	l := &l2{
		env: env, cache: c, keys: harness.Upload(env, keys), positions: harness.Alloc[int64](env, n),
		request: cache.Request{Keys: all.Keys.Slice(0, n), Lines: all.Lines.Slice(0, n), Victims: all.Victims.Slice(0, n)},
		rows:    cache.Rows{Lines: harness.Alloc[float32](env, n*width), Stride: width},
	}
	launchCount(s, acc.Over(n), l.positions)
	launchNoise(s, acc.Over(n*width), l.rows.Lines)
	l.write(s)
	acc.Fill(s, l.rows.Lines, 0)
	return l, s.Sync(env.Ctx)
}

func (l *l2) find(s stream.Stream) {
	acc.Copy(s, l.request.Keys, l.keys)
	l.cache.Advance(0)
	l.cache.Find(s, l.request)
}

func (l *l2) read(s stream.Stream) {
	l.find(s)
	cache.Copy(s, l.rows, l.positions, l.cache.Rows(), l.request.Lines, acc.Buffer[int32]{})
}

func (l *l2) write(s stream.Stream) {
	l.find(s)
	cache.Copy(s, l.cache.Rows(), l.request.Lines, l.rows, l.positions, acc.Buffer[int32]{})
}

func (l *l2) reader() harness.Contender {
	return harness.Kernel(l.env, func() { l.read(l.env.Stream) }, l.rows.Lines, func(got []float32) error {
		for i := 0; i < len(got); i += width - 1 {
			if got[i] != noiseAt(i) {
				return fmt.Errorf("element %d is %g, want %g", i, got[i], noiseAt(i))
			}
		}
		return nil
	})
}

func (l *l2) bytes() int64 { return 4 * int64(l.rows.Lines.Len()) }

// lookupOnAllCores compares a lookup with the same on one core. Its figure is the speed of a plain
// copy of as many bytes on all cores.
func lookupOnAllCores(env *harness.Env) (harness.Case, error) {
	one, err := cpu.Open(cpu.WithWorkers(1))
	if err != nil {
		return harness.Case{}, err
	}
	env.Cleanup(func() { one.Close() })
	alone := &harness.Env{Ctx: env.Ctx, Acc: one, Rand: env.Rand, Quick: env.Quick}
	if alone.Stream, err = one.NewStream(); err != nil {
		return harness.Case{}, err
	}
	lines := env.Size(1<<21, 1<<10)
	ours, errOurs := newL2(env, lines)
	single, err := newL2(alone, lines)
	if err = errors.Join(errOurs, err); err != nil {
		return harness.Case{}, err
	}
	baseline := single.reader()
	baseline.Name = "one core"
	return harness.Case{Ours: ours.reader(), Baseline: baseline, Bytes: 2 * ours.bytes(), Figures: func() map[string]float64 {
		source := ours.cache.Rows().Lines.Slice(0, ours.rows.Lines.Len())
		plain := medianTime(env.Timed(func() { acc.Copy(env.Stream, ours.rows.Lines, source) }))
		return map[string]float64{"copy_gbps": 2 * float64(ours.bytes()) / plain}
	}}, nil
}

// overTheBus compares reading rows from L2 with a plain copy from pinned memory. Its figures are
// the same ratio for writing, and how much longer a kernel on another stream takes beside each.
func overTheBus(gib int) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		l, err := newL2(env, env.Size(gib<<30/(4*width), 1<<10))
		if err != nil {
			return harness.Case{}, err
		}
		side, err := env.Acc.NewStream(stream.WithPriority(stream.High))
		if err != nil {
			return harness.Case{}, err
		}
		s, n := env.Stream, l.rows.Lines.Len()
		pinned, plain := l.cache.Rows().Lines.Slice(0, n), harness.Alloc[float32](env, n)
		up := env.Timed(func() { acc.Copy(s, plain, pinned) })
		figures := func() map[string]float64 {
			x := harness.Alloc[float32](env, env.Size(1<<29, 1<<10))
			other := func() { launchDouble(s, acc.Over(x.Len()/4), x) }
			quiet := medianTime(env.Timed(other))
			beside := func(move func(stream.Stream)) float64 {
				return medianTime(func() (time.Duration, error) {
					move(side) // takes longer than the other kernel
					elapsed, err := env.Timed(other)()
					return elapsed, errors.Join(err, side.Sync(env.Ctx))
				})
			}
			write, down := medianTime(env.Timed(func() { l.write(s) })), medianTime(env.Timed(func() { acc.Copy(s, pinned, plain) }))
			return map[string]float64{"write_speedup": down / write, "slowdown_by_reads": beside(l.read) / quiet, "slowdown_by_writes": beside(l.write) / quiet}
		}
		baseline := harness.Contender{Name: "pinned copy", Run: up, Check: harness.IsReference}
		return harness.Case{Ours: l.reader(), Baseline: baseline, Bytes: l.bytes(), Figures: figures}, nil
	}
}

// medianTime returns the median nanoseconds of a few runs, or NaN if one fails.
func medianTime(run func() (time.Duration, error)) float64 {
	var times [7]time.Duration
	for i := range times {
		var err error
		if times[i], err = run(); err != nil {
			return math.NaN()
		}
	}
	slices.Sort(times[:])
	return float64(times[len(times)/2])
}

//suri:kernel
func count(t *device.Thread, x []int64) {
	for i := range t.Grid(len(x)) {
		x[i] = int64(i)
	}
}

// double is a kernel that memory bandwidth limits.
//
//suri:kernel
func double(t *device.Thread, x []float32) {
	for i := range t.Grid(len(x) / 4) {
		v := device.Load[[4]float32](x, 4*i)
		device.Store(x, 4*i, [4]float32{2 * v[0], 2 * v[1], 2 * v[2], 2 * v[3]})
	}
}
