//go:build cuda

package cuda

import (
	"fmt"
	"runtime"
	"sync"

	"gorgonia.org/cu"

	"github.com/suri/suri/acc"
	_ "github.com/suri/suri/internal/cuda/cudacheck" // explains a missing GPU
	"github.com/suri/suri/internal/cuda/nvrtc"
	"github.com/suri/suri/internal/runtime/kernel"
)

// minCapability is the first compute capability whose lanes are scheduled apart, as kernels that
// wait for each other need, and which can match values across a warp.
const minCapability = 7

// A gpu is what the accelerators on one card share for the life of the process:
// its properties, its primary context and the kernels loaded there.
type gpu struct {
	device       cu.Device
	info         acc.Info
	major, minor int // of the compute capability
	hasPools     bool

	start     func() error // retains the context, once
	context   cu.CUContext
	functions sync.Map // variant to func() (function, error)
	variants  sync.Map // from a variant without assumptions to its *kernel.Variants
}

var gpus = sync.OnceValues(func() ([]*gpu, error) {
	count, err := cu.NumDevices()
	all := make([]*gpu, count)
	for i := 0; i < count && err == nil; i++ {
		all[i], err = describe(i)
	}
	return all, explain(err)
})

func devices() ([]acc.Info, error) {
	all, err := gpus()
	if err != nil {
		return nil, err
	}
	infos := make([]acc.Info, len(all))
	for i, g := range all {
		infos[i] = g.info
	}
	return infos, nil
}

func describe(ordinal int) (*gpu, error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	g := &gpu{device: device, info: acc.Info{Backend: "cuda", Ordinal: ordinal, Executor: "cuda"}}
	if g.info.Device, err = device.Name(); err != nil {
		return nil, err
	}
	if g.info.Memory, err = device.TotalMem(); err != nil {
		return nil, err
	}
	values, err := device.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, cu.MultiprocessorCount, maxSharedMemory, hasMemoryPools, cu.WarpSize)
	if err != nil {
		return nil, err
	}
	g.major, g.minor = values[0], values[1]
	g.info.VectorLevel = fmt.Sprintf("sm_%d%d", g.major, g.minor)
	g.info.Processors, g.info.SharedMemory, g.hasPools = values[2], values[3], values[4] != 0
	g.info.WarpSize = values[5]
	g.start = sync.OnceValue(g.retainContext)
	return g, nil
}

func (g *gpu) retainContext() error {
	toolkit, minor, err := nvrtc.Version()
	switch driver := cu.Version(); {
	case err != nil:
		return fmt.Errorf("NVRTC: %w", err)
	case driver/1000 < toolkit:
		return fmt.Errorf("the driver supports CUDA %d.%d, but this program uses the toolkit of CUDA %d.%d; update the driver, or build against CUDA %[1]d",
			driver/1000, driver%1000/10, toolkit, minor)
	case g.major < minCapability:
		return fmt.Errorf("%v has compute capability %d.%d, but Suri's kernels need %d.0 or later; use a newer GPU, or build without the tag cuda",
			g.info, g.major, g.minor, minCapability)
	case !g.hasPools:
		return fmt.Errorf("%v has no stream-ordered allocator, which Suri needs", g.info)
	}
	g.context, err = g.device.RetainPrimaryCtx()
	return explain(err)
}

// do calls f with the context current. That is a property of a thread, and
// goroutines move between threads. The thread may be a C program's, for which
// the context selects the device, so one that had another context gets it back.
func (g *gpu) do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return explain(within(g.context, f))
}

// A variant is a kernel as it is compiled for some launches.
type variant struct {
	kernel *kernel.Kernel
	kernel.Variant
}

type function struct {
	entry     cu.Function
	maxShared int // dynamic bytes for a block
}

// settle returns the variant that runs in place of v, which may assume less.
func (g *gpu) settle(v variant) variant {
	hold := v.Assumed
	v.Assumed = 0
	stored, _ := g.variants.LoadOrStore(v, new(kernel.Variants))
	variants, _ := stored.(*kernel.Variants)
	v.Assumed = variants.Choose(hold)
	return v
}

// function returns v, which the first caller compiles and loads.
func (g *gpu) function(v variant) (function, error) {
	once, _ := g.functions.LoadOrStore(v, sync.OnceValues(func() (function, error) { return g.load(v) }))
	load, _ := once.(func() (function, error))
	f, err := load()
	if err != nil {
		g.functions.Delete(v) // there may be memory for it next time
	}
	return f, err
}

func (g *gpu) load(v variant) (f function, err error) {
	k := v.kernel
	source, entryPoint := k.NamedCUDASource()
	cubin, err := nvrtc.Unit{Name: k.Name, Source: source, Arch: g.info.VectorLevel, Threads: v.Threads, Macros: v.Macros(), FastMath: k.FastMath}.Cubin()
	if err != nil {
		return f, err
	}
	err = g.do(func() error {
		module, err := cu.LoadData(string(cubin))
		if err != nil {
			return err
		}
		if f.entry, err = module.Function(entryPoint); err != nil {
			return err
		}
		static, err := f.entry.Attribute(cu.SharedSizeBytes)
		if err != nil {
			return err
		}
		f.maxShared = g.info.SharedMemory - static
		return allowSharedMemory(f.entry, f.maxShared)
	})
	return f, err
}
