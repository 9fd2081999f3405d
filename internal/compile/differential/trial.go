package differential

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/compile/differential/probe"
	"github.com/suri/suri/stream"
)

// manyItems gives each of a GPU's 64 threads a whole batch of rounds, and some of them more.
const manyItems = 300

// A Program is one of those that a kernel holds.
type Program struct {
	Package, Name string
	Fuses         int // how many it reads

	// InOrder asks for a single block. Many of its items may fault, and the first must be the one reported.
	InOrder bool
}

// A Launcher launches a kernel whose records are of type R.
type Launcher[R any] func(s stream.Stream, g acc.Grid, fuse probe.Fuses, input acc.Buffer[uint64], out acc.Buffer[probe.Hash], records acc.Buffer[R], first R, program int)

// kernels holds a function for each kernel, which compares all targets with the first.
var kernels []func(targets []acc.Accelerator) (tally, error)

// Register adds a kernel to those that Main compares.
func Register[R any](launch Launcher[R], programs []Program) {
	kernels = append(kernels, func(targets []acc.Accelerator) (found tally, err error) {
		runners := make([]*runner[R], len(targets))
		for i, a := range targets {
			if runners[i], err = newRunner(a, launch); err != nil {
				return found, err
			}
		}
		for i, p := range programs {
			if err := compare(runners, i, p, &found); err != nil {
				return found, fmt.Errorf("%s.%s: %w", p.Package, p.Name, err)
			}
		}
		return found, nil
	})
}

// A trial is the arguments of one launch.
type trial[R any] struct {
	program int
	blocks  int
	fuse    probe.Fuses
	input   []uint64
	records []R
	first   R
}

// compare runs a program once as it is, and twice with each of its fuses set. It stops at the
// first launch that shows a difference.
func compare[R any](runners []*runner[R], index int, p Program, found *tally) error {
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(p.Name))), 0))
	found.programs++
	for k, known := 0, len(found.differences); k <= 2*p.Fuses && len(found.differences) == known; k++ {
		t, items := trial[R]{program: index, blocks: 2}, manyItems
		if p.InOrder {
			t.blocks = 1
		}
		if k > 0 {
			values := []int{1, 1, 1, 1, -1, -1, 2, 5, -7, 41, 1 << 32, 1<<60 + 1, 1 << 62, math.MinInt, math.MaxInt}
			t.fuse[(k-1)/2] = values[random.IntN(len(values))]
			items = [2]int{1, manyItems}[k%2]
		}
		t.input, t.records, t.first = randomWords(random, items+probe.Reach), randomValues[R](random, items), randomValues[R](random, 1)[0]

		var want outcome[R]
		for i, r := range runners {
			got, err := r.run(t)
			if err != nil {
				return err
			}
			if i == 0 {
				want = got
			} else if difference := got.differenceFrom(want); difference != "" {
				found.differences = append(found.differences, fmt.Sprintf("%s.%s with fuses %v on %s: %s", p.Package, p.Name, t.fuse, nameOf(r.a), difference))
			}
		}
		if found.launches++; want.fault != nil {
			found.faults++
			if k == 0 {
				return fmt.Errorf("the program is wrong, for no fuse is set: %w", want.fault)
			}
		}
	}
	return nil
}

// An outcome is what a launch has left.
type outcome[R any] struct {
	out     []probe.Hash
	records []R
	fault   *acc.Fault
	inOrder bool
}

func (o outcome[R]) differenceFrom(want outcome[R]) string {
	if got, want := o.failure(), want.failure(); got != want {
		return fmt.Sprintf("got %s, but Go gives %s", got, want)
	}
	for i := 0; i < len(o.out) && o.fault == nil; i++ {
		if o.out[i] != want.out[i] {
			return fmt.Sprintf("item %d has the hash %#x, but Go gives %#x", i, o.out[i], want.out[i])
		}
		if !identical(&o.records[i], &want.records[i]) {
			return fmt.Sprintf("record %d is %+v, but Go gives %+v", i, o.records[i], want.records[i])
		}
	}
	return ""
}

// failure describes as much of the fault as is certain: of several items, any may be the first.
func (o outcome[R]) failure() string {
	switch {
	case o.fault == nil:
		return "no fault"
	case !o.inOrder:
		return fmt.Sprintf("%s:%d: %v", o.fault.File, o.fault.Line, o.fault.Err)
	default:
		return o.fault.Error()
	}
}

// A runner launches one kernel on one accelerator.
type runner[R any] struct {
	a       acc.Accelerator
	launch  Launcher[R]
	input   acc.Buffer[uint64]
	out     acc.Buffer[probe.Hash]
	records acc.Buffer[R]
}

func newRunner[R any](a acc.Accelerator, launch Launcher[R]) (*runner[R], error) {
	input, err1 := acc.Alloc[uint64](a, manyItems+probe.Reach)
	out, err2 := acc.Alloc[probe.Hash](a, manyItems)
	records, err3 := acc.Alloc[R](a, manyItems)
	return &runner[R]{a, launch, input, out, records}, errors.Join(err1, err2, err3)
}

func (r *runner[R]) run(t trial[R]) (outcome[R], error) {
	n := len(t.records)
	o := outcome[R]{out: make([]probe.Hash, n), records: make([]R, n), inOrder: n == 1 || t.blocks == 1}
	s, err := r.a.NewStream()
	if err != nil {
		return o, err
	}
	defer s.Close()
	input, out, records := r.input.Slice(0, len(t.input)), r.out.Slice(0, n), r.records.Slice(0, n)
	acc.Upload(s, input, t.input)
	acc.Upload(s, records, t.records)
	acc.Fill(s, out, 0)
	r.launch(s, acc.Over(n).Threads(32).MaxBlocks(t.blocks), t.fuse, input, out, records, t.first, t.program)
	acc.Download(s, o.out, out)
	acc.Download(s, o.records, records)
	if err := s.Sync(context.Background()); !errors.As(err, &o.fault) {
		return o, err
	}
	return o, nil
}
