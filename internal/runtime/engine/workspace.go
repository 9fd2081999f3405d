package engine

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
)

// A workspace is the memory behind each kernel.Workspace on a stream. The launches take turns, so one
// region serves them all, and grows to what the largest needs.
type workspace struct {
	mu     sync.Mutex
	region Region
}

// bind gives op, a launch, its workspace.
func (w *workspace) bind(op *Op) (err error) {
	l := &op.launch
	slots := l.Slots()
	size := slots * l.Kernel.Workspace.Slot

	w.mu.Lock()
	defer w.mu.Unlock()
	if had := w.region.size; had < size {
		w.region.Free()
		if w.region, err = op.stream.Alloc(max(size, had+had/4)); err != nil {
			return fmt.Errorf("kernel %s: allocating its workspace: %w", l.Kernel.Name, err)
		}
		w.region.memory.shared.Store(true) // never a spare block: when it is freed, a launch may be bound to it but not yet enqueued
	}
	address, err := op.local(w.region)
	if err != nil {
		return fmt.Errorf("kernel %s: %w", l.Kernel.Name, err)
	}
	*(*[3]uint64)(unsafe.Add(l.Args(), l.Kernel.Workspace.Offset)) = [3]uint64{address.Device, uint64(slots), uint64(slots)}
	if l.Kernel.Workspace.Scans {
		op.copy, op.pattern = driver.Copy{Dst: address, Width: size}, append(op.pattern, 0)
	}
	return nil
}

func (w *workspace) free() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.region.Free()
	w.region = Region{}
}
