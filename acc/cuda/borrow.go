//go:build cuda

package cuda

// This file checks the memory and the streams of other libraries.

/*
#include <cuda.h>
#include <stdint.h>

// What the driver knows of a pointer. For one that it does not know, the type is zero.
typedef struct {
	CUresult result;
	unsigned type, managed, mapped;
	int ordinal;
	uintptr_t context;
	CUdeviceptr device, start;
	size_t size;
	void *host;
} suri_pointer;

static suri_pointer suri_describe(CUdeviceptr pointer) {
	suri_pointer p = {0};
	CUpointer_attribute names[] = {
		CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_MAPPED,
		CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
		CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_HOST_POINTER,
	};
	void *values[] = {&p.type, &p.managed, &p.mapped, &p.ordinal, &p.context, &p.device, &p.start, &p.size, &p.host};
	p.result = cuPointerGetAttributes(sizeof names / sizeof *names, names, values, pointer);
	return p;
}

static CUresult suri_stream_context(uintptr_t stream, uintptr_t *context) {
	return cuStreamGetCtx((CUstream)stream, (CUcontext *)context);
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/driver"
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", acc.ErrArgument, fmt.Sprintf(format, args...))
}

// Locate refuses what it can tell that a kernel would fault on, since that ends the context for
// every library in the process.
func (d *device) Locate(pointer uintptr, size int) (driver.Address, error) {
	var first, last C.suri_pointer
	err := d.do(func() error {
		first, last = C.suri_describe(C.CUdeviceptr(pointer)), C.suri_describe(C.CUdeviceptr(pointer+uintptr(size-1)))
		return cmp.Or(check(first.result), check(last.result))
	})
	// Any GPU reaches managed and pinned memory. Memory from a pool or cuMemMap has no context.
	onGPU := first._type == C.CU_MEMORYTYPE_DEVICE && first.managed == 0
	offset := uint64(pointer) - uint64(first.start)
	switch {
	case err != nil:
	case first._type == 0:
		err = invalid("CUDA does not know the pointer %#x: it was freed, or is host memory that is not pinned, which acc.Upload can copy", pointer)
	case onGPU && int(first.ordinal) != d.info.Ordinal:
		err = fmt.Errorf("%w: the pointer %#x is on GPU %d, but the accelerator is %v", acc.ErrForeign, pointer, first.ordinal, d.info)
	case onGPU && first.context != 0 && first.context != handle(d.context):
		err = fmt.Errorf("%w: the pointer %#x is not of the GPU's primary context", acc.ErrForeign, pointer)
	case first.device == 0:
		err = invalid("kernels on %v cannot address the pointer %#x", d.info, pointer)
	case offset < uint64(first.size) && uint64(size) > uint64(first.size)-offset:
		err = invalid("they are %d bytes, but the allocation ends %d bytes after the pointer %#x", size, uint64(first.size)-offset, pointer)
	case first.mapped != 0 && last.mapped == 0: // the range is one of reserved addresses
		err = invalid("they are %d bytes, but fewer are mapped after the pointer %#x", size, pointer)
	case first._type == C.CU_MEMORYTYPE_HOST && first.managed == 0:
		return driver.Address{Space: driver.Pinned, Host: first.host, Device: uint64(first.device)}, nil
	default:
		return driver.Address{Device: uint64(pointer)}, nil
	}
	return driver.Address{}, err
}

// The handles CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
const legacyStream, perThreadStream = 1, 2

func (d *device) borrowQueue(raw uintptr) (driver.Queue, error) {
	switch raw {
	case legacyStream:
		raw = 0 // which means the same here, and is a pointer that Go accepts
	case perThreadStream:
		return nil, invalid("the per-thread default stream is another on each thread, and a stream's work is submitted from several; create a stream")
	}
	q := &queue{device: d, stream: *(*cu.Stream)(unsafe.Pointer(&raw)), borrowed: true, functions: make(map[variant]function)}
	return q, d.do(func() error {
		var context C.uintptr_t
		if err := check(C.suri_stream_context(C.uintptr_t(raw), &context)); err != nil {
			return err
		}
		if context != handle(d.context) {
			return invalid("the stream %#x is not in the primary context of %v", raw, d.info)
		}
		return q.checkNotCapturing()
	})
}

// checkNotCapturing refuses a stream whose owner is recording a graph: nothing would run, and an
// event there cannot be waited for. The context is current.
func (q *queue) checkNotCapturing() error {
	var capture C.CUstreamCaptureStatus
	if err := check(C.cuStreamIsCapturing(cStream(q.stream), &capture)); err != nil {
		return err
	}
	if capture != C.CU_STREAM_CAPTURE_STATUS_NONE {
		return invalid("the stream's owner is capturing a CUDA graph, which cannot hold Suri's work")
	}
	return nil
}
