package comm_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

// sorted gives every process the cases in the same order.
func sorted[T any](cases map[string]T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			if !yield(name, cases[name]) {
				return
			}
		}
	}
}

func TestRanksThatDisagreeAllGetAnError(t *testing.T) {
	// The last rank is odd, and is given 1 where the others get 0.
	for text, call := range sorted(map[string]func(r rig, odd int){
		"AllGather of 3 int32": func(r rig, odd int) {
			comm.AllGather(r.s, r.c, alloc[int32](r, (2+odd)*r.size), alloc[int32](r, 2+odd))
		},
		"of 9001 int32": func(r rig, odd int) {
			b := alloc[int32](r, 1+9000*odd)
			comm.AllReduce(r.s, r.c, b, b, kernels.Sum)
		},
		"to the Min": func(r rig, odd int) {
			b := alloc[int32](r, 1)
			comm.AllReduce(r.s, r.c, b, b, kernels.Op(odd))
		},
		"from rank 1": func(r rig, odd int) { comm.Broadcast(r.s, r.c, alloc[int32](r, 4), odd) },
		"4 float32": func(r rig, odd int) {
			if odd == 1 {
				comm.Broadcast(r.s, r.c, alloc[float32](r, 4), 0)
			} else {
				comm.Broadcast(r.s, r.c, alloc[int32](r, 4), 0)
			}
		},
		"calls Barrier": func(r rig, odd int) {
			if odd == 0 {
				comm.AllToAll(r.s, r.c, alloc[int32](r, r.size), alloc[int32](r, r.size))
			}
		},
		"rows of 2 int32": func(r rig, odd int) {
			comm.AllToAllV(r.s, r.c, alloc[int32](r, 2), acc.Buffer[int32]{}, alloc[int32](r, 2), alloc[int32](r, r.size+1), 1+odd)
		},
		"receives 3 int32": func(r rig, odd int) {
			comm.Exchange(r.s, r.c, alloc[int32](r, 2+odd), r.previous(), alloc[int32](r, 2), r.next())
		},
		"is in a call of all ranks": func(r rig, odd int) {
			if odd == 1 {
				comm.Receive(r.s, r.c, alloc[int32](r, 2), (r.size-1)/2)
			}
		},
		"sends 2 int32 to rank 0": func(r rig, odd int) {
			if odd == 1 || r.rank == 0 {
				comm.Send(r.s, r.c, alloc[int32](r, 2), r.size-1-r.rank)
			}
		},
		"receives 2 int32 from rank 0": func(r rig, odd int) {
			if odd == 1 || r.rank == 0 {
				comm.Receive(r.s, r.c, alloc[int32](r, 2), r.size-1-r.rank)
			}
		},
	}) {
		t.Run(text, func(t *testing.T) {
			onRanks(t, 2, func(r rig) {
				call(r, (r.rank+1)/r.size)
				comm.Barrier(r.s, r.c)
				r.failsWith(comm.ErrMismatch, text)
			})
		})
	}
}

func TestBadArgumentsFailTheStreamAndTellTheOthers(t *testing.T) {
	var none acc.Buffer[int32]
	for text, call := range sorted(map[string]func(r rig, b acc.Buffer[int32]){
		"the destination is rank 99": func(r rig, b acc.Buffer[int32]) { comm.Send(r.s, r.c, b, 99) },
		"the source is rank -2":      func(r rig, b acc.Buffer[int32]) { comm.Receive(r.s, r.c, b, -2) },
		"the root is rank -1":        func(r rig, b acc.Buffer[int32]) { comm.Broadcast(r.s, r.c, b, -1) },
		"overlap":                    func(r rig, b acc.Buffer[int32]) { comm.Exchange(r.s, r.c, b, 1, b.Slice(1, 2), 1) },
		"want 1 for each":            func(r rig, b acc.Buffer[int32]) { comm.AllGather(r.s, r.c, none, b.Slice(0, 1)) },
		"equal parts":                func(r rig, b acc.Buffer[int32]) { comm.AllToAll(r.s, r.c, b.Slice(0, 1), b.Slice(1, 2)) },
		"but the source has":         func(r rig, b acc.Buffer[int32]) { comm.AllReduce(r.s, r.c, none, b, kernels.Sum) },
		"the Op is 7":                func(r rig, b acc.Buffer[int32]) { comm.AllReduce(r.s, r.c, b, b, 7) },
		"the width is 0":             func(r rig, b acc.Buffer[int32]) { comm.AllToAllV(r.s, r.c, none, none, none, b, 0) },
		"srcOffsets has 0":           func(r rig, b acc.Buffer[int32]) { comm.AllToAllV(r.s, r.c, none, b, none, none, 1) },
		"dstOffsets has 1":           func(r rig, b acc.Buffer[int32]) { comm.AllToAllV(r.s, r.c, none, b.Slice(0, 1), none, b, 1) },
		"the rows [1:2] of a source": func(r rig, b acc.Buffer[int32]) { comm.AllToAllV(r.s, r.c, none, none, none, b, 1) },
	}) {
		t.Run(text, func(t *testing.T) {
			onRanks(t, 2, func(r rig) {
				if r.rank == 0 {
					call(r, upload(r, values(0, 0, r.size+1)))
					r.failsWith(acc.ErrArgument, text)
				} else {
					comm.Barrier(r.s, r.c)
					r.failsWith(comm.ErrPeer, text)
				}
			})
		})
	}
}

func TestRowsThatDoNotFitFailEveryRankAndNoneIsWritten(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		got, other := alloc[int32](r, r.size-1+min(r.rank, 1)), r.stream()
		comm.AllToAllV(r.s, r.c, got, acc.Buffer[int32]{}, upload(r, values(r.rank, 0, r.size)), upload(r, values(0, -1, r.size)), 1)
		assert.ErrorContains(r, r.s.Sync(r.Context()), fmt.Sprintf("%d rows are sent to rank 0, but its destination has room for %d", r.size, r.size-1))
		r.s = other
		holds(r, got, make([]int32, got.Len()))
	})
}

func TestARankThatStopsLeavesNobodyHanging(t *testing.T) {
	stops := map[string]func(r rig){
		"rank 0 failed: planted before": func(r rig) {
			r.s.HostFunc(func(context.Context) error { return fmt.Errorf("%w before", errPlanted) })
			comm.Barrier(r.s, r.c)
		},
		"rank 0 failed: planted by Fail": func(r rig) { r.c.Fail(fmt.Errorf("%w by Fail", errPlanted)) },
		"rank 0 has closed":              func(r rig) { assert.NoError(r, r.c.Close()) },
		"freed": func(r rig) {
			b := alloc[int32](r, 4)
			b.Free()
			comm.Broadcast(r.s, r.c, b, 0)
		},
		"is closed": func(r rig) {
			assert.NoError(r, r.s.Close())
			comm.Barrier(r.s, r.c)
		},
		"a graph holds": func(r rig) {
			_, err := acc.NewGraph(r.a, func(s stream.Stream) { comm.Broadcast(s, r.c, alloc[int32](r, 4), 0) })
			assert.ErrorIs(r, err, acc.ErrArgument)
		},
	}
	for text, stop := range sorted(stops) {
		for name, wait := range sorted(map[string]func(r rig){
			"collective": func(r rig) { comm.Barrier(r.s, r.c) },
			"chain": func(r rig) {
				comm.Receive(r.s, r.c, alloc[int32](r, 4), r.rank-1)
				comm.Send(r.s, r.c, alloc[int32](r, 4), r.next())
			},
		}) {
			t.Run(text+"/"+name, func(t *testing.T) {
				onRanks(t, 2, func(r rig) {
					dup, other := r.c.Dup(), r.stream()
					defer dup.Close()
					if r.rank == 0 {
						stop(r)
					} else {
						wait(r)
						r.failsWith(comm.ErrPeer, text)
					}
					// Rank 0 stays until the others have heard, on a communicator that is unharmed.
					comm.Barrier(other, dup)
					assert.NoError(r, other.Sync(r.Context()))
				})
			})
		}
	}
}

func TestACallThatOneRankCompletedCompletesOnAll(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		b := upload(r, values(r.rank, 0, 30_000))
		comm.Broadcast(r.s, r.c, b, 0)
		holds(r, b, values(0, 0, 30_000))
		r.c.Fail(errPlanted)
		assert.ErrorIs(r, r.c.Close(), errPlanted)
	})
}

func TestShutdownEndsAWaitForARankThatNeverComes(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		dup, other, b := r.c.Dup(), r.stream(), alloc[int32](r, 4)
		defer dup.Close()
		if r.rank == 0 {
			comm.Receive(r.s, r.c, b, 1)
		}
		comm.Barrier(other, dup)
		require.NoError(r, other.Sync(r.Context()))
		if r.rank == 0 {
			ended, cancel := context.WithCancel(r.Context())
			cancel()
			_ = r.s.Shutdown(ended)
			assert.ErrorIs(r, r.s.Close(), stream.ErrAbandoned)
		}
		comm.Barrier(other, dup)
		assert.NoError(r, other.Sync(r.Context()))
	})
}

func TestFailingInMidTransferEndsEveryRank(t *testing.T) {
	for calls := range 3 {
		onRanks(t, 2, func(r rig) {
			n := 3 << 19 / r.size * r.size
			src, dst := alloc[int32](r, n), alloc[int32](r, n)
			defer src.Free()
			defer dst.Free()
			failed := make(chan struct{})
			for i := 0; r.s.Err() == nil; i++ {
				comm.AllToAll(r.s, r.c, dst, src)
				before := r.s.Record()
				comm.Exchange(r.s, r.c, dst, r.previous(), src, r.next())
				if before.Wait(r.Context()) == nil && r.rank == 0 && i == calls {
					go func() { r.c.Fail(errPlanted); close(failed) }()
				}
			}
			err := r.s.Sync(r.Context())
			assert.ErrorContains(r, err, "planted")
			assert.Equal(r, r.rank > 0, errors.Is(err, comm.ErrPeer))
			if r.rank == 0 {
				<-failed
			}
		})
	}
}
