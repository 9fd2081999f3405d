package device

import (
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/internal/runtime/race"
)

// A Word is an integer of 32 or 64 bits.
type Word interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Atomic is any type on which there are atomic operations.
type Atomic interface{ Word | Float }

// AtomicAdd adds v to *p and returns the old value. Like all the Atomic functions it is
// indivisible but orders no other memory; see [Publish] for that. Floats are added in no fixed
// order, so their sum may differ from run to run.
func AtomicAdd[T Atomic](p *T, v T) T { return update(p, func(old T) T { return old + v }) }

// AtomicMin sets *p to min(*p, v) and returns the old value.
func AtomicMin[T Atomic](p *T, v T) T { return update(p, func(old T) T { return min(old, v) }) }

// AtomicMax sets *p to max(*p, v) and returns the old value.
func AtomicMax[T Atomic](p *T, v T) T { return update(p, func(old T) T { return max(old, v) }) }

// AtomicAnd sets *p to *p & v and returns the old value.
func AtomicAnd[T Word](p *T, v T) T { return update(p, func(old T) T { return old & v }) }

// AtomicOr sets *p to *p | v and returns the old value.
func AtomicOr[T Word](p *T, v T) T { return update(p, func(old T) T { return old | v }) }

// AtomicXor sets *p to *p ^ v and returns the old value.
func AtomicXor[T Word](p *T, v T) T { return update(p, func(old T) T { return old ^ v }) }

// AtomicSwap sets *p to v and returns the old value.
func AtomicSwap[T Atomic](p *T, v T) T { return update(p, func(T) T { return v }) }

// AtomicCompareAndSwap sets *p to v if it equals expected, and returns the old value.
func AtomicCompareAndSwap[T Word](p *T, expected, v T) T {
	return update(p, func(old T) T {
		if old == expected {
			return v
		}
		return old
	})
}

// AtomicLoad returns *p. To wait for it to change, use [Await].
func AtomicLoad[T Atomic](p *T) T {
	race.Disable()
	defer race.Enable()
	return load(p)
}

// AtomicStore sets *p to v.
func AtomicStore[T Atomic](p *T, v T) { AtomicSwap(p, v) }

// Publish sets *p to v, so that a thread of the same launch that gets v from [Await] also sees all
// that this thread wrote before, and all that others wrote before a barrier that it passed with them.
func Publish[T Word](p *T, v T) {
	for !compareAndSwap(p, AtomicLoad(p), v) {
	}
}

// Await waits until *p differs from old, and returns its value. It is the one way to wait for
// another block, which must already be running: see [Thread.BlocksInOrder]. The value may come
// from [Publish] or, if it is itself all that is needed, from the cheaper [AtomicStore].
// If the launch faults meanwhile, the thread ends.
func Await[T Word](t *Thread, p *T, old T) T {
	for {
		if v := load(p); v != old {
			return v
		}
		t.state().Pause()
	}
}

// update replaces *p by f(*p) in one step, which the race detector takes as no ordering.
func update[T Atomic](p *T, f func(old T) T) T {
	race.Disable()
	defer race.Enable()
	for {
		if old := load(p); compareAndSwap(p, old, f(old)) {
			return old
		}
	}
}

func load[T Atomic](p *T) T {
	if unsafe.Sizeof(*p) == 4 {
		return BitCast[T](atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return BitCast[T](atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

func compareAndSwap[T Atomic](p *T, old, v T) bool {
	if unsafe.Sizeof(old) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), BitCast[uint32](old), BitCast[uint32](v))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), BitCast[uint64](old), BitCast[uint64](v))
}
