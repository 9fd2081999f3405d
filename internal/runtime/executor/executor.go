package executor

import (
	"fmt"
	"sync"
	"syscall"
	"unsafe"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/thread"
)

// A Kind is a way of running a block.
type Kind uint8

// The three executors.
const (
	Native Kind = iota // the generated C
	Go                 // the Go function, one thread to a block
	SIMT               // the Go function, a goroutine for each thread
)

// A Target is an executor and the machine that it is, or simulates.
type Target struct {
	Kind  Kind
	Level Level // under Native: at most BestLevel

	WarpSize, SharedMemory int // under SIMT: lanes, and a block's bytes
}

// Machine returns what launches are sized for on t.
func (t Target) Machine() kernel.Machine {
	if t.Kind == SIMT {
		return kernel.Machine{Model: kernel.SIMT, WarpSize: t.WarpSize}
	}
	return kernel.Machine{Model: kernel.CPU, WarpSize: 1}
}

// A Run is one launch in progress. The zero Run is ready for Start, and may be started again
// once every call of Exec has returned.
type Run struct {
	kind   Kind
	launch *kernel.Launch
	shape  kernel.Shape
	native nativeRun
	log    *kernel.Log // under Native, if the kernel prints
	grid   *thread.Grid
}

type nativeRun struct {
	entry   unsafe.Pointer
	control kernel.Control
	errno   uint32 // why some blocks could not be given a stack
}

// Start prepares r to run l, which must stay unchanged until the run is over. For Native, the
// memory of l's buffers must be pinned.
func (r *Run) Start(target Target, l *kernel.Launch) error {
	machine := target.Machine()
	shape, err := l.Shape(machine)
	if err != nil {
		return err
	}
	*r = Run{kind: target.Kind, launch: l, shape: shape}
	if target.Kind == Native {
		r.native.entry = l.Kernel.Native(int(target.Level))
		if r.native.entry == nil {
			return fmt.Errorf("kernel %s has no native code in this build", l.Kernel.Name)
		}
		r.native.control.Kernel = uint64(l.Kernel.ID())
		if l.Kernel.Prints() {
			r.log, _ = logs.Get().(*kernel.Log)
			r.native.control.Log = uint64(uintptr(unsafe.Pointer(r.log)))
		}
		return nil
	}
	body, ok := l.Body.(interface{ Run(*device.Thread) })
	if !ok {
		return fmt.Errorf("kernel %s was launched without its Go function", l.Kernel.Name)
	}
	r.grid = &thread.Grid{
		Shape: shape, WarpSize: machine.WarpSize, SharedMemory: target.SharedMemory,
		Body: func(t *thread.Thread) { body.Run((*device.Thread)(t)) },
	}
	if w := l.Kernel.Workspace; w.Slot > 0 {
		r.grid.Workspace = unsafe.Add(l.Args(), w.Offset)
	}
	return nil
}

// Blocks returns the number of blocks in the launch.
func (r *Run) Blocks() int { return r.shape.Blocks }

// Exec runs blocks lo to hi-1 and returns when they have ended. Every block must be run once, and
// calls may overlap. After a fault, blocks that have not begun return at once.
func (r *Run) Exec(lo, hi int) {
	switch r.kind {
	case Native:
		r.native.exec(r.launch.Args(), r.shape, lo, hi)
	case Go:
		r.grid.RunBlocks(lo, hi)
	case SIMT:
		for block := lo; block < hi; block++ {
			r.grid.Simulate(block)
		}
	}
}

// logs holds empty logs. They lie on the heap, where nothing moves.
var logs = sync.Pool{New: func() any { return new(kernel.Log) }}

// Flush writes out the lines that native code has printed. Every call of Exec must have returned.
func (r *Run) Flush() {
	if r.log != nil {
		r.log.Flush()
		logs.Put(r.log)
		r.log = nil
	}
}

// Err returns the launch's *kernel.Fault, or nil. Every call of Exec must have returned.
func (r *Run) Err() error {
	if errno := r.native.errno; errno != 0 {
		return fmt.Errorf("kernel %s: starting a thread with a large enough stack: %w", r.launch.Kernel.Name, syscall.Errno(errno))
	}
	if r.kind == Native {
		return r.native.control.Err()
	}
	f := r.grid.Fault()
	if f == nil {
		return nil
	}
	f.Kernel = r.launch.Kernel.Name
	return f
}
