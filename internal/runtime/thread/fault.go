package thread

import (
	"path/filepath"
	"reflect"
	"runtime"
	"strings"

	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

// abandoned is the panic that ends a thread because another has faulted.
type abandoned struct{}

// Fault returns the launch's first fault, or nil. The caller fills in its Kernel.
func (g *Grid) Fault() *kernel.Fault { return g.fault.Load() }

func (g *Grid) failed() bool {
	race.Disable()
	defer race.Enable()
	return g.fault.Load() != nil
}

// fail records f, at the first line in stack that belongs to a kernel, unless a fault came before.
func (g *Grid) fail(f *kernel.Fault, stack []uintptr) {
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !machinery(frame.Function) {
			f.File, f.Line = filepath.Base(frame.File), frame.Line
			break
		}
	}
	g.fault.CompareAndSwap(nil, f)
}

// machinery reports whether a function is one whose faults are charged to its caller.
func machinery(function string) bool {
	const module = "github.com/suri/suri/"
	for _, prefix := range []string{
		"runtime.", "internal/", "sync/atomic.", "cmp.", "math.", "math/", "slices.", "sort.",
		module + "internal/runtime/thread.", module + "acc/device.",
	} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}

// catch turns a panic into the launch's fault. It must be deferred.
func (g *Grid) catch() {
	switch value := recover().(type) {
	case nil, abandoned:
	default:
		var stack [32]uintptr
		g.fail(faultOf(value), stack[:runtime.Callers(1, stack[:])])
	}
}

// faultOf returns the fault that compiled code reports where Go panics with value.
func faultOf(value any) *kernel.Fault {
	if f, ok := value.(*kernel.Fault); ok {
		return f
	}
	if err, ok := value.(runtime.Error); ok {
		for text, kind := range map[string]kernel.SiteKind{
			"index out of range":        kernel.SiteIndex,
			"slice bounds out of range": kernel.SiteSlice,
			"cannot convert slice":      kernel.SiteSlice,
			"divide by zero":            kernel.SiteDivide,
			"negative shift":            kernel.SiteShift,
			"nil pointer":               kernel.SiteNil,
		} {
			if strings.Contains(err.Error(), text) {
				return kernel.NewFault(kind, field(err, "x"), field(err, "y"), nil)
			}
		}
		value = strings.TrimPrefix(err.Error(), "runtime error: ")
	}
	return kernel.NewFault(kernel.SitePanic, 0, 0, kernel.Panic(value))
}

// field reads an operand of the runtime's bounds error, whose message leaves out the length when
// the index is negative.
func field(err error, name string) int {
	if v := reflect.ValueOf(err); v.Kind() == reflect.Struct {
		if f := v.FieldByName(name); f.CanInt() {
			return int(f.Int())
		}
	}
	return 0
}
