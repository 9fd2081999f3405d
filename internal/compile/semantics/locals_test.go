package semantics

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
)

func occurrences[T int32 | float32](x []int, at int) int {
	var count [25000]T // 100 KB
	for _, v := range x {
		count[v]++
	}
	return int(count[x[at]])
}

// bulky has 820 KB of variables, of which a few are live at a time: in calls, in a chain,
// behind a pointer, and from one round of a loop to the next.
func bulky(x []int) (sum int) {
	var kept [20000]int32
	kept[x[0]] = 5
	pointer := &struct{ to []int32 }{kept[:]}
	sum = digits(occurrences[int32](x, 0), occurrences[float32](x, 1), occurrences[int32](x, 2))

	var first [20000]int32
	first[x[1]] = 1
	second := first
	second[x[1]]++
	third := second
	third[x[1]]++
	for _, v := range x {
		sum = digits(sum, int(third[v]))
		sum += occurrences[float32](x, 0)
	}
	return digits(sum, occurrences[int32](x, 3), int(pointer.to[x[0]]))
}

//suri:kernel
func bulkyOnce(t *device.Thread, out, x []int) {
	for i := range t.Grid(len(out)) {
		out[i] = bulky(x)
	}
}

var bulkyOnGPU = flag.Bool("bulky", false, "run the kernel with large variables on a GPU too")

var bulkyInput = []int{19999, 0, 19999, 7, 0, 19999}

func TestVariablesThatAreNeverLiveTogetherShareTheLimit(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		if a.Info().Backend != "cpu" && !*bulkyOnGPU {
			t.Skip("without -bulky: CUDA sets aside these variables for every thread that a GPU can hold, which takes 92 GB of an H200")
		}
		s := acctest.Stream(t, a)
		out := acctest.Alloc[int](t, a, 1)
		launchBulkyOnce(s, acc.Over(1), out, acctest.Upload(t, s, bulkyInput))
		assert.Equal(t, []int{bulky(bulkyInput)}, acctest.Download(t, s, out))
	})
}

func runBulkyNatively() int {
	l := &kernel.Launch{Kernel: registered(suriKernel_bulkyOnce), Grid: kernel.NewGrid(kernel.PerThread, 1), Params: make([]uint64, 16)}
	args := &suriArgs_bulkyOnce{make([]int, 1), bulkyInput}
	*(*suriArgs_bulkyOnce)(l.Args()) = *args
	var run executor.Run
	if l.Kernel.Ready() == nil && run.Start(executor.Target{Kind: executor.Native}, l) == nil {
		run.Exec(0, 1)
	}
	return args.out[0]
}

const smallStacks = "SURI_TEST_SMALL_STACKS"

var onFirstThread int

// Packages are initialised on the process's first thread, whose stack is of another kind.
func init() {
	if os.Getenv(smallStacks) != "" {
		onFirstThread = runBulkyNatively()
		runtime.LockOSThread() // which keeps the test off it
	}
}

func TestLargeVariablesFitWhereStacksAreSmall(t *testing.T) {
	if runtime.GOOS != "linux" || !executor.HasNative {
		t.Skip("only native code runs on the C library's stacks, and only Linux has small ones")
	}
	if os.Getenv(smallStacks) != "" {
		assert.Equal(t, bulky(bulkyInput), onFirstThread)
		assert.Equal(t, bulky(bulkyInput), runBulkyNatively())
		return
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -s 128 && exec "$@"`, "sh", os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), smallStacks+"=1")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}
