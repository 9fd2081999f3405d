package opt_test

//go:generate go tool surigen

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// A line is the indices First, First+Slope, ... for Count rounds.
type line struct{ First, Slope, Count int }

const walks = 9

// walk adds to x along a line, in a loop whose checks can be hoisted.
func walk(x, absent []int32, way int, l line) {
	switch way {
	case 0:
		for i := range l.Count {
			x[l.First+i*l.Slope]++
		}
	case 1:
		for i := l.First; i < l.First+l.Count; i++ {
			x[i]++
		}
	case 2:
		for i := range l.Count {
			x[l.First-i] += int32(len(x[i*l.Slope : i*l.Slope+2]))
		}
	case 3:
		for i := range int8(l.Count) {
			if len(absent) > 0 {
				absent[i]++
			}
			if i > 0 {
				x[int(i)+l.First-1]++
			}
		}
	case 4:
		for i := range l.Count {
			x[i<<uint(l.Slope)]++
			x = x[:len(x)-l.First&1] // the length is not the same in every round
		}
	case 5:
		for i := range l.Count {
			for j := range 3 {
				x[l.First+i*l.Slope-j]++
			}
		}
	case 6:
		for j := range 3 { // unrolled, with a loop inside that has its own exit
			for i := l.First; i < l.Count; i += 4 {
				x[i+j]++
			}
			x[j]++
		}
	case 7:
		for range 2 { // unrolled, with an index of its own that changes through a slice
			at := [2]int{l.First}
			alias := at[:]
			for i := range l.Count {
				x[at[0]]++
				alias[i&1] += l.Slope
			}
		}
	default:
		step := &l.First
		for i := range l.Count {
			x[l.First+i]++
			*step += l.Slope // nor is this, although the loop does not name it
		}
	}
}

//suri:kernel
func walker(t *device.Thread, x, absent []int32, way int, l line) {
	if t.FirstInGrid() {
		walk(x, absent, way, l)
	}
}

func panics(f func()) (yes bool) {
	defer func() { yes = recover() != nil }()
	f()
	return false
}

// Some of these lines begin and end in range, and leave it between by wrapping round.
func TestHoistedChecksFaultExactlyWhenGoDoes(t *testing.T) {
	const size = 20
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		x, faults, runs := acctest.Alloc[int32](t, a, size), 0, 0
		for way := range walks {
			for _, first := range []int{-1, 0, 1, 11, size - 1, math.MaxInt} {
				for _, slope := range []int{-1, 0, 2, 62, 1 << 62, math.MinInt} {
					for _, count := range []int{-1, 5, 9, size, size + 1} {
						l, want := line{first, slope, count}, make([]int32, size)
						mustFault := panics(func() { walk(want, nil, way, l) })

						s, got := acctest.Stream(t, a), make([]int32, size)
						acc.Fill(s, x, 0)
						launchWalker(s, acc.Over(1), x, acc.Buffer[int32]{}, way, l)
						acc.Download(s, got, x)
						err := s.Close()
						require.Equal(t, mustFault, errors.Is(err, acc.ErrOutOfRange), "way %d, %+v: %v", way, l, err)
						if runs++; mustFault {
							faults++
						} else {
							require.Equal(t, want, got, "way %d, %+v", way, l)
						}
					}
				}
			}
		}
		require.Greater(t, min(faults, runs-faults), runs/4)
	})
}

//suri:kernel
func shiftAndCount(t *device.Thread, dst, src, counts []int32) {
	if !t.FirstInGrid() {
		return
	}
	for i := range dst {
		dst[i] = src[i] + 1
	}
	for _, v := range dst {
		counts[v&3]++
	}
}

func TestLoopsThatDependOnEarlierRoundsKeepTheirOrder(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, x, counts := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 257), acctest.Alloc[int32](t, a, 4)
		launchShiftAndCount(s, acc.Over(1), x.Slice(1, 257), x.Slice(0, 256), counts)
		require.Equal(t, int32(256), acctest.Download(t, s, x)[256])
		require.Equal(t, []int32{64, 64, 64, 64}, acctest.Download(t, s, counts))
	})
}

// rotate touches more slices than the C compiler will test for overlap.
func rotate(a, b, c, d, x, y []int32) {
	for i := range a {
		a[i], b[i], c[i], d[i] = x[i]+1, y[i]+2, x[i]-y[i], d[i]+y[i]
	}
}

//suri:kernel
func rotator(t *device.Thread, a, b, c, d, x, y []int32) {
	if t.FirstInGrid() {
		rotate(a, b, c, d, x, y)
	}
}

func TestLoopOverManySlicesKeepsItsOrderWhenTheyOverlap(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		const n = 64
		s := acctest.Stream(t, a)
		for _, x := range []int{4 * n, 0, n - 1, n + 1, 3*n - 1, 3*n + 1} { // apart from the others, and then not
			want := make([]int32, 6*n)
			for i := range want {
				want[i] = int32(i * i)
			}
			all := acctest.Upload(t, s, want)
			on := func(at int) acc.Buffer[int32] { return all.Slice(at, at+n) }
			launchRotator(s, acc.Over(1), on(0), on(n), on(2*n), on(3*n), on(x), on(5*n))
			rotate(want[:n], want[n:], want[2*n:], want[3*n:], want[x:], want[5*n:])
			require.Equal(t, want, acctest.Download(t, s, all), "x at %d", x)
		}
	})
}

//suri:kernel
func countFromBeyond(_ *device.Thread, rounds []int32) {
	beyond := uint64(0)
	for i := ^beyond; i < 2; i++ {
		rounds[0]++
	}
}

func TestLoopFromBeyondItsBoundIsEmpty(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, rounds := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 1)
		launchCountFromBeyond(s, acc.Over(1), rounds)
		require.Equal(t, []int32{0}, acctest.Download(t, s, rounds))
	})
}

// drain follows one thread's lead until that finds a negative item.
//
//suri:kernel
func drain(t *device.Thread, queue []int32) {
	next := device.Shared[int32](t, 1)
	for i := 0; ; i++ {
		if t.FirstInBlock() {
			next[0] = queue[i]
		}
		t.Sync()
		if next[0] < 0 {
			break
		}
		t.Sync()
	}
}

func TestFaultEndsTheThreadsThatFollowedIt(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		launchDrain(s, acc.Blocks(1).Threads(64), acctest.Alloc[int32](t, a, 3))
		require.ErrorIs(t, s.Close(), acc.ErrOutOfRange)
	})
}
