package acctest

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/kernel"
)

// A Target is one way of running kernels.
type Target struct {
	Name string // "native", "go", "simt" or "cuda"
	Open func() (acc.Accelerator, error)
}

// Targets returns every CPU executor in the build, and the GPU under the build
// tag cuda.
func Targets() []Target {
	var targets []Target
	for _, e := range cpu.Executors() {
		targets = append(targets, Target{string(e), func() (acc.Accelerator, error) { return cpu.Open(cpu.WithExecutor(e)) }})
	}
	return append(targets, gpuTargets...)
}

// Run runs test as a subtest for each of [Targets], named after it, on a new
// accelerator that is closed afterwards. It fails if any kernel in the program
// was generated from helpers that have changed since.
func Run(t *testing.T, test func(t *testing.T, a acc.Accelerator)) {
	t.Helper()
	if err := kernel.CheckImported(); err != nil {
		t.Fatal(err)
	}
	for _, target := range Targets() {
		t.Run(target.Name, func(t *testing.T) { test(t, Open(t, target)) })
	}
}

// Open returns an accelerator that is closed when the test ends. If the test
// has failed, work that has not started is abandoned.
func Open(tb testing.TB, target Target) acc.Accelerator {
	tb.Helper()
	a, err := target.Open()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			_ = a.Shutdown(tb.Context()) // which has ended
		} else if err := a.Close(); err != nil {
			tb.Error(err)
		}
	})
	return a
}

// Main runs a package's tests, and fails if they leave a goroutine behind, as an
// accelerator that was not closed does. Call it from TestMain.
func Main(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }
