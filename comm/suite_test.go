package comm_test

// The tests in this package are the conformance suite. Its ranks are goroutines, or processes:
//
//	go test -tags mpi -exec 'mpirun -n 2' ./comm

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
	"github.com/suri/suri/stream"
)

var (
	processes  *comm.Comm // nil without MPI
	errPlanted = errors.New("planted")
)

func TestMain(m *testing.M) {
	if !world.MPI {
		acctest.Main(m)
	}
	err := world.Run(context.Background(), 1, func(c *comm.Comm) error {
		if processes = c; m.Run() != 0 {
			return errors.New("a test has failed")
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

// A rig is one rank of a test.
type rig struct {
	*testing.T
	a          acc.Accelerator
	s          stream.Stream
	c          *comm.Comm
	rank, size int
}

// A setting is a number of goroutines, of which every so many stage their memory even on the CPU.
type setting struct{ size, stageEvery int }

// onRanks runs test on every rank of worlds that have at least so many, with memory sent directly,
// staged on odd ranks only, and on a device that leaves no choice but to stage.
func onRanks(t *testing.T, least int, test func(rig)) {
	t.Helper()
	onRanksOf(t, acctest.Open(t, acctest.Target{Open: auto.Open}), least, test, setting{1, 0}, setting{3, 2}, setting{5, 0})
	t.Run("lazy", func(t *testing.T) {
		onRanksOf(t, acctest.Open(t, acctest.Target{Open: openLazy}), least, test, setting{2, 0})
	})
}

func onRanksOf(t *testing.T, a acc.Accelerator, least int, test func(rig), settings ...setting) {
	t.Helper()
	defer time.AfterFunc(2*time.Minute, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	}).Stop()

	if processes != nil {
		if processes.Size() < least {
			t.Skipf("this needs %d ranks", least)
		}
		settings = settings[:min(len(settings), 2)]
	}
	for _, w := range settings {
		if processes != nil {
			w.size = processes.Size()
		}
		if w.size < least {
			continue
		}
		t.Run(fmt.Sprintf("ranks=%d,stageEvery=%d", w.size, w.stageEvery), func(t *testing.T) {
			rank := func(c *comm.Comm) error {
				defer c.Close()
				if w.stageEvery > 0 && (c.Rank()+1)%w.stageEvery == 0 {
					comm.Stage(c)
				}
				r := rig{T: t, a: a, c: c, rank: c.Rank(), size: c.Size()}
				r.s = r.stream()
				test(r)
				return nil
			}
			if processes != nil {
				_ = rank(processes.Dup())
			} else {
				require.NoError(t, comm.Run(t.Context(), w.size, rank))
			}
		})
	}
}

// stream returns a stream that may fail.
func (r rig) stream() stream.Stream {
	s, err := r.a.NewStream()
	require.NoError(r, err)
	r.Cleanup(func() { _ = s.Close() })
	return s
}

func (r rig) next() int     { return (r.rank + 1) % r.size }
func (r rig) previous() int { return (r.rank + r.size - 1) % r.size }

// failsWith asserts that the rank's stream fails with a cause, in words that hold a text.
func (r rig) failsWith(cause error, text string) {
	r.Helper()
	err := r.s.Sync(r.Context())
	assert.ErrorIs(r, err, cause, "rank %d", r.rank)
	assert.ErrorContains(r, err, text, "rank %d", r.rank)
}

// values returns elements lo to hi-1 of a rank's data, which differ from all others in a test.
func values(rank, lo, hi int) []int32 {
	xs := make([]int32, hi-lo)
	for i := range xs {
		xs[i] = int32(rank<<24 + lo + i + 1)
	}
	return xs
}

func upload[T any](r rig, xs []T) acc.Buffer[T] { return acctest.Upload(r, r.s, xs) }
func alloc[T any](r rig, n int) acc.Buffer[T]   { return acctest.Alloc[T](r, r.a, n) }

// holds asserts what a buffer holds after the work on the rank's stream.
func holds[T comparable](r rig, b acc.Buffer[T], want []T) {
	r.Helper()
	got := acctest.Download(r, r.s, b)
	require.Equal(r, len(want), len(got))
	for i := range want {
		if got[i] != want[i] {
			r.Fatalf("rank %d: element %d of %d is %v, want %v", r.rank, i, len(want), got[i], want[i])
		}
	}
}
