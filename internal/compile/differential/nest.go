package differential

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/compile/differential/probe"
	"github.com/suri/suri/stream"
)

// A NestLauncher launches a kernel of randgo.Nests.
type NestLauncher func(s stream.Stream, g acc.Grid, a probe.Sizes, out acc.Buffer[uint64], x, at, y acc.Buffer[int32])

const (
	nestTrials = 12
	ample      = 4096 // elements, which are enough for most nests
)

// RegisterNest adds a kernel to those that Main compares.
func RegisterNest(launch NestLauncher, name string) {
	kernels = append(kernels, func(targets []acc.Accelerator) (found tally, err error) {
		random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(name))), 0))
		found.programs++
		for k := 0; k < nestTrials && len(found.differences) == 0; k++ {
			for _, t := range randomNestTrial(random, launch, k%3).tightened(targets[0], random.IntN(3)) {
				t.compare(targets, name, &found)
			}
		}
		return found, nil
	})
}

// A nestTrial is the arguments of one launch.
type nestTrial struct {
	launch NestLauncher
	grid   acc.Grid
	sizes  probe.Sizes
	data   []int32

	// Of x, at and y, which are parts of data. They share an allocation only if they overlap.
	starts, lengths [3]int
	overlap         bool
}

// randomNestTrial returns a trial with many items (kind 0), with one, or with one whose buffers overlap (2).
func randomNestTrial(random *rand.Rand, launch NestLauncher, kind int) nestTrial {
	one := func(of ...int) int { return of[random.IntN(len(of))] }
	a := probe.Sizes{
		Planes: 1, Rows: 1, Cols: 1, Pitch: 200, N: one(random.IntN(71), 16+random.IntN(55), random.IntN(5)), M: random.Int32N(10),
		Step: one(1, 1, 1, 2, 2, 3, 5, 0, -1, 100), Shift: int8(one(0, 0, 0, 0, 1, 2, -1)), Flag: random.IntN(2) == 0,
		Far: one(0, 9, 1<<7, 1<<15, 1<<24, 1<<31, 1<<31, -1<<31, 1<<32, math.MaxInt) - one(0, 1, random.IntN(80), -random.IntN(80)),
	}
	if kind == 0 {
		box := [][3]int{{1, 1, 300}, {1, 290, 1}, {2, 4, 32}, {9, 3, 5}, {1, 17, 19}, {11, 2, 9}, {3, 2, 37}, {1, 0, 4}}[random.IntN(8)]
		a.Planes, a.Rows, a.Cols, a.N, a.Pitch = box[0], box[1], box[2], a.N/3, one(40, 40, 340)
	}
	items := a.Planes * a.Rows * a.Cols
	t := nestTrial{launch: launch, sizes: a, grid: acc.Over(max(items, 1)).Threads(32), overlap: kind == 2}
	if blocks := one(0, 0, 1, 2, 100); blocks > 0 {
		t.grid = t.grid.MaxBlocks(blocks)
	}
	t.starts, t.lengths = [3]int{0, ample, 2 * ample}, [3]int{ample, ample, items * a.Pitch}
	if t.overlap {
		t.starts = [3]int{one(0, 0, 1, 3, 199, 200), one(0, 0, 0, 1, 200), one(0, 0, 0, 1, 2)}
	}
	t.data = make([]int32, 2*ample+t.lengths[2])
	for i := range t.data {
		t.data[i] = random.Int32N(64)
	}
	for range one(0, 0, 0, 1, 4) { // close enough for one batch to meet several
		t.data[t.starts[1]+random.IntN(40)] = int32(one(-1, -5, ample, ample+1, 1<<30, math.MinInt32))
	}
	return t
}

// tightened returns t with one buffer just long enough, and just too short. If t faults anyway, it returns that.
func (t nestTrial) tightened(reference acc.Accelerator, buffer int) []nestTrial {
	with := func(length int) nestTrial {
		u := t
		u.lengths[buffer] = length
		return u
	}
	passes := func(length int) bool { return with(length).run(reference).err == nil }
	if !passes(t.lengths[buffer]) {
		return []nestTrial{t}
	}
	if least := sort.Search(t.lengths[buffer], passes); least > 0 {
		return []nestTrial{with(least), with(least - 1)}
	}
	return []nestTrial{t}
}

func (t nestTrial) compare(targets []acc.Accelerator, name string, found *tally) {
	want := t.run(targets[0])
	if found.launches++; want.err != nil {
		found.faults++
	}
	for _, a := range targets[1:] {
		if difference := t.run(a).differenceFrom(want); difference != "" {
			found.differences = append(found.differences,
				fmt.Sprintf("%s with %+v and buffers of %v from %v on %s: %s", name, t.sizes, t.lengths, t.starts, nameOf(a), difference))
		}
	}
}

// A nestOutcome is what a launch has left.
type nestOutcome struct {
	out []uint64
	y   []int32
	err error
}

func (o nestOutcome) differenceFrom(want nestOutcome) string {
	if got, want := o.failure(), want.failure(); got != want {
		return fmt.Sprintf("got %s, but Go gives %s (%v)", got, want, o.err)
	}
	switch {
	case o.err == nil && !slices.Equal(o.out, want.out):
		return "the hashes differ"
	case o.err == nil && !slices.Equal(o.y, want.y):
		return "what is stored differs"
	}
	return ""
}

// failure describes as much of the fault as is certain: of several items, any may be the first.
func (o nestOutcome) failure() string {
	if _, ok := errors.AsType[*acc.Fault](o.err); ok && len(o.out) > 1 {
		return "a fault"
	}
	return fmt.Sprint(o.err)
}

func (t nestTrial) run(a acc.Accelerator) (o nestOutcome) {
	s, err := a.NewStream()
	if err != nil {
		return nestOutcome{err: err}
	}
	defer s.Close()
	o.out, o.y = make([]uint64, t.sizes.Planes*t.sizes.Rows*t.sizes.Cols), make([]int32, t.lengths[2])
	out, err := acc.Alloc[uint64](a, len(o.out))
	if err != nil {
		return nestOutcome{err: err}
	}
	defer out.Free()
	var buffers [3]acc.Buffer[int32]
	var whole acc.Buffer[int32]
	for i, start := range t.starts {
		data := t.data
		if !t.overlap {
			data, start = data[start:start+t.lengths[i]], 0
		}
		if i == 0 || !t.overlap {
			if whole, err = acc.Alloc[int32](a, len(data)); err != nil {
				return nestOutcome{err: err}
			}
			defer whole.Free()
			acc.Upload(s, whole, data)
		}
		buffers[i] = whole.Slice(start, start+t.lengths[i])
	}
	t.launch(s, t.grid, t.sizes, out, buffers[0], buffers[1], buffers[2])
	acc.Download(s, o.out, out)
	acc.Download(s, o.y, buffers[2])
	o.err = s.Sync(context.Background())
	return o
}
