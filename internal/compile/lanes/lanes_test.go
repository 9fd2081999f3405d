package lanes_test

import (
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/abi"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
)

//go:generate go tool surigen

// likeGo runs one block of a kernel as Go and then natively at each level, each time on new arguments.
// All must end with the same error or, if there is none, with the same arguments. It returns the error.
func likeGo[Args any](t *testing.T, generated *abi.Kernel, arguments func() Args) error {
	t.Helper()
	if !executor.HasNative {
		t.Skip("this build has no Native executor")
	}
	want, wantErr := run(t, generated, executor.Target{Kind: executor.Go}, arguments())
	for level := range executor.BestLevel() + 1 {
		got, err := run(t, generated, executor.Target{Kind: executor.Native, Level: level}, arguments())
		if wantErr != nil {
			require.EqualError(t, err, wantErr.Error(), level)
			continue
		}
		require.NoError(t, err, level)
		require.Equal(t, want, got, level)
	}
	return wantErr
}

func run[Args any](t *testing.T, generated *abi.Kernel, target executor.Target, args Args) (Args, error) {
	t.Helper()
	all := kernel.All()
	k := all[slices.IndexFunc(all, func(k *kernel.Kernel) bool { return k.Name == generated.Name })]
	require.NoError(t, k.Ready())
	l := &kernel.Launch{Kernel: k, Grid: kernel.NewGrid(kernel.PerBlock, 1), Params: make([]uint64, 64), Body: &args}
	*(*Args)(l.Args()) = args
	var r executor.Run
	require.NoError(t, r.Start(target, l))
	var done sync.WaitGroup
	done.Go(func() {
		runtime.LockOSThread() // so the thread ends here, and each race is a first one, which begins with lanes
		r.Exec(0, 1)
	})
	done.Wait()
	return args, r.Err()
}

func series[T any](n int, f func(int) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = f(i)
	}
	return x
}

// steps is work enough for lanes to pay. It counts the halvings that bring x to 1 or less.
func steps(x float32) (n int32) {
	for ; x > 1; n++ {
		x = device.Sqrt(x*x) / 2
	}
	return n
}

//suri:kernel
func twoLookups(t *device.Thread, out, x []float32, first, second []int32) {
	for i := range t.Grid(len(out)) {
		out[i] += float32(steps(x[first[i]]))
		out[i] *= float32(steps(x[second[i]]+out[i])) / x[int(out[i])]
	}
}

func TestTheFirstRoundsFaultIsReported(t *testing.T) {
	type args = suriArgs_twoLookups
	for name, c := range map[string]struct {
		first, second []int // the rounds that go wrong at each
		want          string
	}{
		"before the store":              {first: []int{37, 35}, want: "index 1035 "},
		"after the store":               {second: []int{37, 35}, want: "index 2035 "},
		"a lower lane at a later check": {first: []int{37}, second: []int{35}, want: "index 2035 "},
	} {
		err := likeGo(t, suriKernel_twoLookups, func() args {
			a := args{make([]float32, 99), series(9, func(i int) float32 { return float32(i + 1) }), make([]int32, 99), make([]int32, 99)}
			for _, i := range c.first {
				a.first[i] = int32(1000 + i)
			}
			for _, i := range c.second {
				a.second[i] = int32(2000 + i)
			}
			return a
		})
		require.ErrorContains(t, err, c.want, name)
	}

	// Run twice, round 3 would add 1 twice and report index 10.
	err := likeGo(t, suriKernel_twoLookups, func() args {
		a := args{make([]float32, 99), slices.Repeat([]float32{2}, 9), make([]int32, 99), make([]int32, 99)}
		a.out[3] = 8
		return a
	})
	require.ErrorContains(t, err, "index 9 ")
}

//suri:kernel
func halvings(t *device.Thread, out, in []float32) {
	for i := range t.Grid(len(out)) {
		out[i] = in[i] + float32(steps(in[i]))
	}
}

func TestOverlappingArgumentsKeepTheirOrder(t *testing.T) {
	type args = suriArgs_halvings
	for _, shift := range []int{0, 1, 3, -2} {
		require.NoError(t, likeGo(t, suriKernel_halvings, func() args {
			x := series(120, func(i int) float32 { return float32(i + 2) })
			return args{x[10+shift:][:100], x[10:][:100]}
		}))
	}
}

//suri:kernel
func rowsAt(t *device.Thread, out, x []float32, rows []int32, width, back int) {
	for i := range t.Grid(len(out)) {
		out[i] = float32(steps(x[int(rows[i])*width+i-back]))
	}
}

func TestIndicesKeepAll64Bits(t *testing.T) {
	type args = suriArgs_rowsAt
	try := func(row int32, width, back int) error {
		return likeGo(t, suriKernel_rowsAt, func() args {
			return args{make([]float32, 50), series(200, func(i int) float32 { return float32(i) }), slices.Repeat([]int32{row}, 50), width, back}
		})
	}
	require.NoError(t, try(2, 50, 0))
	require.NoError(t, try(1<<20, 1<<20, 1<<40))
	require.NoError(t, try(math.MaxInt32, 1, math.MaxInt32))
	require.ErrorContains(t, try(1<<16, 1<<16, 0), "index 4294967296 ")
	require.ErrorContains(t, try(1, 1<<32, 0), "index 4294967296 ")
}

//suri:kernel
func ring(t *device.Thread, out, x []float32, width, shift int) {
	for i := range t.Grid(len(out)) {
		row, col := i/width, i%width
		out[i] = x[row*width+(col+shift)%width] - x[row*width+max(col-2, 0)]*x[min(i+3, len(x)-1)]
	}
}

func TestIndicesThatWrapAndClamp(t *testing.T) {
	type args = suriArgs_ring
	for _, width := range []int{1, 3, 16, 35, 70, 0, -7} {
		for _, shift := range []int{0, 1, 69, -1, math.MaxInt} {
			err := likeGo(t, suriKernel_ring, func() args {
				return args{make([]float32, 560), series(600, func(i int) float32 { return float32(i) }), width, shift}
			})
			if width > 0 && shift >= 0 && shift < 70 {
				require.NoError(t, err)
			}
		}
	}
}

//suri:kernel
func total(t *device.Thread, out, x []float32, n int) {
	var sum float32
	for i := range t.Grid(n) {
		for v := x[i%len(x)]; v > 1; v = device.Sqrt(v*v) / 2 {
			sum += v
		}
	}
	out[0] = sum
}

// The baseline of amd64 has no lanes, and the other levels differ in how many they have.
func TestSumsAreTheSameWithAndWithoutLanes(t *testing.T) {
	if !executor.HasNative {
		t.Skip("this build has no Native executor")
	}
	type args = suriArgs_total
	x, sums := series(333, func(i int) float32 { return float32(i) * 1.1 }), make(map[float32]bool)
	for level := range executor.BestLevel() + 1 {
		got, err := run(t, suriKernel_total, executor.Target{Kind: executor.Native, Level: level}, args{make([]float32, 1), x, 5001})
		require.NoError(t, err)
		sums[got.out[0]] = true
	}
	require.Len(t, sums, 1)
	want, _ := run(t, suriKernel_total, executor.Target{Kind: executor.Go}, args{make([]float32, 1), x, 5001})
	for sum := range sums {
		require.InEpsilon(t, want.out[0], sum, 1e-4)
	}
}

//suri:kernel
func refused(t *device.Thread, out []float32, locks []int32, which int) {
	counts := device.Shared[int32](t, 8)
	switch best := 0; which {
	case 0:
		for i := range t.Grid(len(out)) {
			if steps(out[i]) > steps(out[best]) {
				best = i
			}
		}
	case 1:
		for i := range t.Grid(len(out)) {
			for device.AtomicSwap(&locks[i%2], 1) != 0 {
			}
			device.AtomicStore(&locks[i%2], 0)
		}
	case 2:
		for i := range t.Threads(len(out)) {
			device.AtomicAdd(&counts[steps(out[i])&7], 1)
		}
	case 3:
		for i := range t.Threads(len(out)) {
			if steps(out[i]) == 3 {
				break
			}
		}
	default:
		for i := range t.Grid(len(out) / which) {
			for _, at := range locks[i*which:][:locks[i]] {
				out[i] += out[at]
			}
		}
	}
}

func TestRemarksSayWhatRunsInLanesAndWhyNot(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the compiler needs the go command")
	}
	result, err := compile.Generate(".", ".")
	require.NoError(t, err)
	var all strings.Builder
	for _, m := range result.Remarks {
		all.WriteString(m.Format(filepath.Base) + "\n")
	}
	for _, reason := range []string{
		`line \d+ changes best, which outlives the round`,
		`line \d+ may wait for another round`,
		`line \d+ writes to Shared or Private memory that another round may use`,
		`it can be left early`,
		`line \d+ reads elements that do not adjoin from round to round, so they would be no faster`,
	} {
		require.Regexp(t, "not in lanes: "+reason, all.String())
	}
	require.Equal(t, 5, strings.Count(all.String(), "not in lanes"), all.String())
	require.Equal(t, 6, strings.Count(all.String(), " lanes with AVX-512, "), "every other kernel here is to run in lanes:\n%s", all.String())
}

func TestClangCompilesRoutinesForBothMachines(t *testing.T) {
	if _, err := exec.LookPath("clang"); err != nil || runtime.GOOS != "linux" {
		t.Skip("this needs clang on Linux")
	}
	for _, machine := range []string{"x86_64", "aarch64"} {
		out, err := exec.CommandContext(t.Context(), "clang", "--target="+machine+"-linux-gnu", "-w", "-c", "-o", filepath.Join(t.TempDir(), "k.o"),
			"internal/surigenxtest/lanes_test_cpu.c").CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}
