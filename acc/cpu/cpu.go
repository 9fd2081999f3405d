package cpu

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

// An Executor is a way of running a kernel's blocks.
type Executor string

const (
	// Native runs the generated C, vectorised for this processor. It is the
	// default, and needs cgo.
	Native Executor = "native"

	// Go runs the Go function itself, for debuggers and coverage. It is the
	// default under the race detector and without cgo.
	Go Executor = "go"

	// SIMT runs the Go function as a GPU would, with a goroutine for each
	// thread. It is slow; under the race detector it finds missing barriers,
	// and missing waits between streams.
	SIMT Executor = "simt"
)

// Executors returns the executors in this build, fastest first.
func Executors() []Executor {
	if executor.HasNative {
		return []Executor{Native, Go, SIMT}
	}
	return []Executor{Go, SIMT}
}

type config struct {
	executor Executor
	reason   string // why not Native
	level    executor.Level
	workers  int
	memory   int64

	warpSize, sharedMemory int // of the simulated GPU
}

// An Option configures [Open].
type Option func(*config)

// WithExecutor chooses the executor, whatever SURI_CPU says.
func WithExecutor(e Executor) Option {
	return func(c *config) { c.executor, c.reason = e, "the program asked for it" }
}

// WithWorkers sets how many cores run blocks. The default is GOMAXPROCS.
// Results do not depend on it.
func WithWorkers(n int) Option { return func(c *config) { c.workers = n } }

// WithMemory sets the bytes that buffers may take in all. The default is the
// machine's memory, or its container's limit.
func WithMemory(bytes int64) Option { return func(c *config) { c.memory = bytes } }

// WithSimulatedGPU chooses the [SIMT] executor, and the GPU that it simulates:
// one with 32 or 64 lanes in a warp, on which a block's device.Shared slices
// may take so many bytes. By default there are 32 lanes, and 1 GiB.
func WithSimulatedGPU(warpSize, sharedMemory int) Option {
	return func(c *config) {
		WithExecutor(SIMT)(c)
		c.warpSize, c.sharedMemory = warpSize, sharedMemory
	}
}

// Open returns an accelerator that runs on the host's cores.
func Open(options ...Option) (acc.Accelerator, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	d, err := newDevice(c)
	if err != nil {
		return nil, fmt.Errorf("cpu: %w", err)
	}
	return backend.New(d, c.info()), nil
}

// Devices describes the one accelerator that [Open] returns by default.
func Devices() ([]acc.Info, error) {
	c, err := configure(nil)
	if err != nil {
		return nil, err
	}
	return []acc.Info{c.info()}, nil
}

func configure(options []Option) (config, error) {
	c := config{level: executor.BestLevel(), workers: runtime.GOMAXPROCS(0), memory: hostMemory(), warpSize: 32, sharedMemory: kernel.MaxScratch}
	c.executor, c.reason = defaultExecutor()
	for _, option := range options {
		option(&c)
	}
	switch {
	case c.executor == Native && !executor.HasNative:
		return c, fmt.Errorf("cpu: the native executor is not in this build, but %s; install gcc or clang and build with CGO_ENABLED=1", c.reason)
	case !slices.Contains(Executors(), c.executor):
		return c, fmt.Errorf("cpu: %w: there is no executor %q, but %s; use native, go or simt", acc.ErrArgument, c.executor, c.reason)
	case c.workers < 1:
		return c, fmt.Errorf("cpu: %w: %d workers were asked for, but there must be at least 1", acc.ErrArgument, c.workers)
	case c.memory < 1:
		return c, fmt.Errorf("cpu: %w: the memory limit is %d bytes, but must be positive", acc.ErrArgument, c.memory)
	case c.warpSize != 32 && c.warpSize != 64:
		return c, fmt.Errorf("cpu: %w: a simulated warp has %d lanes, but must have 32 or 64", acc.ErrArgument, c.warpSize)
	case c.sharedMemory < 1 || c.sharedMemory > kernel.MaxScratch:
		return c, fmt.Errorf("cpu: %w: a simulated block has %d bytes of shared memory, but must have 1 to %d", acc.ErrArgument, c.sharedMemory, kernel.MaxScratch)
	}
	return c, nil
}

func defaultExecutor() (e Executor, reason string) {
	switch name := os.Getenv("SURI_CPU"); {
	case name != "":
		return Executor(name), "SURI_CPU=" + name + " asks for it"
	case !executor.HasNative:
		return Go, "this build has no cgo; install gcc or clang and build with CGO_ENABLED=1"
	case race.Enabled:
		return Go, "the race detector cannot see into native code"
	default:
		return Native, ""
	}
}

func (c config) info() acc.Info {
	info := acc.Info{
		Backend: "cpu", Device: cmp.Or(processorName(), runtime.GOARCH),
		Executor: string(c.executor), Reason: c.reason,
		WarpSize: 1, Processors: c.workers, Memory: c.memory, SharedMemory: kernel.MaxScratch,
	}
	switch c.executor {
	case Native:
		info.Reason, info.VectorLevel = "", c.level.String()
	case SIMT:
		info.WarpSize, info.SharedMemory = c.warpSize, c.sharedMemory
	case Go:
	}
	return info
}
