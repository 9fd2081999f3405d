//go:build cuda

//nolint:gocritic // it mistakes the pointer checks that cgo generates for repeated operands
package cuda

// This file holds the driver calls that gorgonia.org/cu lacks, and those that
// must set the context and do their work in a single cgo call.

/*
#cgo LDFLAGS: -lcuda
#cgo linux CFLAGS: -I/usr/local/cuda/include
#cgo noescape suri_launch
#cgo nocallback suri_launch
#include <cuda.h>
#include <stdint.h>

typedef struct {
	CUresult result;
	uintptr_t displaced; // the thread's own context, if it had another
} suri_entry;

static suri_entry suri_enter(uintptr_t context) {
	CUcontext current = 0;
	cuCtxGetCurrent(&current);
	if (current == (CUcontext)context) return (suri_entry){CUDA_SUCCESS, 0};
	return (suri_entry){cuCtxSetCurrent((CUcontext)context), (uintptr_t)current};
}

static CUresult suri_leave(suri_entry entry) {
	if (entry.displaced) cuCtxSetCurrent((CUcontext)entry.displaced);
	return entry.result;
}

static CUresult suri_launch(uintptr_t context, uintptr_t stream, uintptr_t function,
		unsigned x, unsigned y, unsigned z, unsigned threads, unsigned shared, uint64_t *params) {
	void *args[] = {params};
	suri_entry e = suri_enter(context);
	if (!e.result) e.result = cuLaunchKernel((CUfunction)function, x, y, z, threads, 1, 1, shared, (CUstream)stream, args, 0);
	return suri_leave(e);
}

static CUresult suri_replay(uintptr_t context, uintptr_t stream, CUgraphExec graph) {
	suri_entry e = suri_enter(context);
	if (!e.result) e.result = cuGraphLaunch(graph, (CUstream)stream);
	return suri_leave(e);
}

static CUresult suri_new_pool(int device, cuuint64_t keep, CUmemoryPool *pool) {
	CUmemPoolProps props = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED};
	props.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
	props.location.id = device;
	CUresult r = cuMemPoolCreate(pool, &props);
	return r ? r : cuMemPoolSetAttribute(*pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

static CUmemAllocationProp suri_memory_of(int device) {
	return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
}

static CUresult suri_reserve(int device, size_t *size, CUdeviceptr *address) {
	CUmemAllocationProp kind = suri_memory_of(device);
	size_t page = 0;
	CUresult r = cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
	if (r) return r;
	*size = (*size + page - 1) / page * page;
	return cuMemAddressReserve(address, *size, 0, 0, 0);
}

static CUresult suri_map(int device, CUdeviceptr address, size_t size) {
	CUmemAllocationProp kind = suri_memory_of(device);
	CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
	CUmemGenericAllocationHandle memory;
	CUresult r = cuMemCreate(&memory, size, &kind, 0);
	if (r) return r;
	if (!(r = cuMemMap(address, size, 0, memory, 0)) && (r = cuMemSetAccess(address, size, &access, 1))) cuMemUnmap(address, size);
	cuMemRelease(memory); // a mapping keeps it alive
	return r;
}

static CUresult suri_copy_peer(CUstream stream, CUdeviceptr dst, uintptr_t dstContext, CUdeviceptr src, uintptr_t srcContext, size_t size) {
	return cuMemcpyPeerAsync(dst, (CUcontext)dstContext, src, (CUcontext)srcContext, size, stream);
}

static CUresult suri_copy_rows(CUstream stream, CUdeviceptr dst, size_t dstPitch, CUdeviceptr src, size_t srcPitch,
		size_t width, size_t rows) {
	CUDA_MEMCPY2D copy = {
		.dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = dst, .dstPitch = dstPitch,
		.srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = src, .srcPitch = srcPitch,
		.WidthInBytes = width, .Height = rows,
	};
	return cuMemcpy2DAsync(&copy, stream);
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
)

// A status is a failure that the CUDA driver reported.
type status int

func (s status) Error() string {
	var name, text *C.char
	C.cuGetErrorName(C.CUresult(s), &name)
	C.cuGetErrorString(C.CUresult(s), &text)
	return fmt.Sprintf("%s (%s, %d)", C.GoString(text), C.GoString(name), int(s))
}

func (s status) Is(target error) bool {
	return s == C.CUDA_ERROR_OUT_OF_MEMORY && target == driver.ErrOutOfMemory
}

func check(r C.CUresult) error {
	if r == C.CUDA_SUCCESS {
		return nil
	}
	return status(r)
}

// explain replaces an error code of package cu with the driver's own words.
func explain(err error) error {
	if reflect.TypeOf(err) == reflect.TypeOf(cu.Success) {
		return status(reflect.ValueOf(err).Int())
	}
	return err
}

// handle returns the driver's handle, which is all that these types hold.
func handle[T cu.CUContext | cu.Stream | cu.Function](v T) C.uintptr_t {
	return *(*C.uintptr_t)(unsafe.Pointer(&v))
}

func cStream(s cu.Stream) C.CUstream { return C.CUstream(unsafe.Pointer(s.C())) }

// within calls f with context current on the thread, to which the caller is locked.
func within(context cu.CUContext, f func() error) error {
	entry := C.suri_enter(handle(context))
	if entry.displaced != 0 {
		defer C.suri_leave(entry)
	}
	if err := check(entry.result); err != nil {
		return err
	}
	return f()
}

// These two set the context themselves. The rest must be called through gpu.do.

func launchKernel(context cu.CUContext, s cu.Stream, f cu.Function, blocks [3]int, threads, shared int, params []uint64) error {
	return check(C.suri_launch(handle(context), handle(s), handle(f),
		C.uint(blocks[0]), C.uint(blocks[1]), C.uint(blocks[2]), C.uint(threads), C.uint(shared), (*C.uint64_t)(&params[0])))
}

func (g graphExec) launch(context cu.CUContext, s cu.Stream) error {
	return check(C.suri_replay(handle(context), handle(s), g.exec))
}

func allowSharedMemory(f cu.Function, bytes int) error {
	function := *(*C.CUfunction)(unsafe.Pointer(&f))
	return check(C.cuFuncSetAttribute(function, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes)))
}

const (
	maxSharedMemory = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	hasMemoryPools  = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
)

// A memoryPool allocates and frees without waiting for the device.
type memoryPool struct{ pool C.CUmemoryPool }

// newMemoryPool returns a pool that holds on to at most keep unused bytes.
func newMemoryPool(device cu.Device, keep int64) (memoryPool, error) {
	var pool C.CUmemoryPool
	err := check(C.suri_new_pool(C.int(device), C.cuuint64_t(keep), &pool))
	return memoryPool{pool}, err
}

func (p memoryPool) alloc(size int, s cu.Stream) (uint64, error) {
	var address C.CUdeviceptr
	err := check(C.cuMemAllocFromPoolAsync(&address, C.size_t(size), p.pool, cStream(s)))
	return uint64(address), err
}

func (memoryPool) free(address uint64, s cu.Stream) error {
	return check(C.cuMemFreeAsync(C.CUdeviceptr(address), cStream(s)))
}

// trim gives the pool's unused memory back to the card.
func (p memoryPool) trim() error { return check(C.cuMemPoolTrimTo(p.pool, 0)) }

func (p memoryPool) destroy() error {
	if p.pool == nil {
		return nil
	}
	return check(C.cuMemPoolDestroy(p.pool))
}

// reserveAddresses returns a range of whole pages, without memory, that holds size bytes.
func reserveAddresses(device cu.Device, size int) (address uint64, rounded int, err error) {
	start, bytes := C.CUdeviceptr(0), C.size_t(size)
	err = check(C.suri_reserve(C.int(device), &bytes, &start))
	return uint64(start), int(bytes), err
}

func mapMemory(device cu.Device, address uint64, size int) error {
	return check(C.suri_map(C.int(device), C.CUdeviceptr(address), C.size_t(size)))
}

func freeAddresses(address uint64, size int, mapped bool) (err error) {
	if mapped {
		err = check(C.cuMemUnmap(C.CUdeviceptr(address), C.size_t(size)))
	}
	return cmp.Or(err, check(C.cuMemAddressFree(C.CUdeviceptr(address), C.size_t(size))))
}

// allocPinned returns host memory that has the same address on every GPU.
func allocPinned(size int) (driver.Address, error) {
	var p unsafe.Pointer
	err := check(C.cuMemHostAlloc(&p, C.size_t(size), C.CU_MEMHOSTALLOC_PORTABLE|C.CU_MEMHOSTALLOC_DEVICEMAP))
	return driver.Address{Space: driver.Pinned, Host: p, Device: uint64(uintptr(p))}, err
}

func copyRows(s cu.Stream, c *driver.Copy) error {
	return check(C.suri_copy_rows(cStream(s), C.CUdeviceptr(c.Dst.Device), C.size_t(c.DstPitch),
		C.CUdeviceptr(c.Src.Device), C.size_t(c.SrcPitch), C.size_t(c.Width), C.size_t(c.Rows)))
}

func copyPeer(s cu.Stream, c *driver.Copy, dst, src cu.CUContext) error {
	return check(C.suri_copy_peer(cStream(s), C.CUdeviceptr(c.Dst.Device), handle(dst), C.CUdeviceptr(c.Src.Device), handle(src), C.size_t(c.Width)))
}

type graphExec struct{ exec C.CUgraphExec }

// capture returns the work that record gives to s.
func capture(s cu.Stream, record func() error) (graphExec, error) {
	if err := check(C.cuStreamBeginCapture(cStream(s), C.CU_STREAM_CAPTURE_MODE_RELAXED)); err != nil {
		return graphExec{}, err
	}
	var (
		graph C.CUgraph
		exec  C.CUgraphExec
	)
	err := record()
	if err = cmp.Or(err, check(C.cuStreamEndCapture(cStream(s), &graph))); err == nil {
		err = check(C.cuGraphInstantiateWithFlags(&exec, graph, 0))
	}
	if graph != nil {
		C.cuGraphDestroy(graph)
	}
	return graphExec{exec}, err
}

func (g graphExec) destroy() error { return check(C.cuGraphExecDestroy(g.exec)) }
