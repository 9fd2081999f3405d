/* Loaded before the toolkit's stub, this plays a driver with two GPUs that can do all but run kernels.
 * Work is done at once, in host memory. It keeps track of contexts, streams and allocations, and
 * answers questions about them as cuda.h says that the driver does. */
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct CUctx_st { int ordinal; };
struct CUstream_st { CUcontext context; int destroyed, capturing; };

static struct CUctx_st primary[] = {{0}, {1}};
static _Thread_local CUcontext current;

static struct allocation {
	CUdeviceptr start;
	size_t size;
	CUmemorytype type;
	int managed, ordinal;
	CUcontext context;
	size_t mapped; /* bytes from the start */
} allocations[1024];
static int allocated;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static CUresult allocate(CUdeviceptr *p, size_t size, CUmemorytype type, int managed, CUcontext context) {
	if (!current) return CUDA_ERROR_INVALID_CONTEXT;
	*p = (CUdeviceptr)aligned_alloc(256, (size + 255) & ~255ul);
	pthread_mutex_lock(&lock);
	allocations[allocated++] = (struct allocation){*p, size, type, managed, current->ordinal, context, size};
	pthread_mutex_unlock(&lock);
	return 0;
}

/* map says that the range which holds p has memory from its start until size bytes after p. */
static CUresult map(CUdeviceptr p, size_t size) {
	pthread_mutex_lock(&lock);
	for (int i = 0; i < allocated; i++)
		if (p - allocations[i].start < allocations[i].size) allocations[i].mapped = p - allocations[i].start + size;
	pthread_mutex_unlock(&lock);
	return 0;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **values, CUdeviceptr p) {
	struct allocation a = {0};
	pthread_mutex_lock(&lock);
	for (int i = 0; i < allocated; i++)
		if (p - allocations[i].start < allocations[i].size) a = allocations[i];
	pthread_mutex_unlock(&lock);
	if (p - a.start >= a.mapped) a = (struct allocation){0};
	for (unsigned i = 0; i < count; i++) switch (names[i]) {
		case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = a.type; break;
		case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(_Bool *)values[i] = a.managed; break;
		case CU_POINTER_ATTRIBUTE_MAPPED: *(_Bool *)values[i] = a.type; break;
		case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)values[i] = a.ordinal; break;
		case CU_POINTER_ATTRIBUTE_CONTEXT: *(CUcontext *)values[i] = a.context; break;
		case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)values[i] = a.type ? p : 0; break;
		case CU_POINTER_ATTRIBUTE_HOST_POINTER: *(CUdeviceptr *)values[i] = a.managed || a.type == CU_MEMORYTYPE_HOST ? p : 0; break;
		case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)values[i] = a.start; break;
		case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)values[i] = a.size; break;
		default: return CUDA_ERROR_INVALID_VALUE;
	}
	return 0;
}

/* use says whether the calling thread may give work to a stream. */
static CUresult use(CUstream s) {
	if (!current) return CUDA_ERROR_INVALID_CONTEXT;
	return s && (s->destroyed || s->context != current) ? CUDA_ERROR_INVALID_HANDLE : 0;
}

CUresult cuInit(unsigned flags) { return 0; }
CUresult cuDriverGetVersion(int *version) { *version = 99000; return 0; }
CUresult cuDeviceGetCount(int *count) { *count = 2; return 0; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { *device = ordinal; return 0; }
CUresult cuDeviceGetName(char *name, int room, CUdevice device) { strncpy(name, "GPU", room); return 0; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { *bytes = 1 << 30; return 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) { *value = 9; return 0; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *c, CUdevice device) { *c = &primary[device]; return 0; }
CUresult cuCtxCreate_v2(CUcontext *c, unsigned flags, CUdevice device) { current = *c = calloc(1, sizeof **c); return 0; }
CUresult cuCtxDestroy(CUcontext c) { current = 0; return 0; }
CUresult cuCtxGetCurrent(CUcontext *c) { *c = current; return 0; }
CUresult cuCtxSetCurrent(CUcontext c) { current = c; return 0; }
CUresult cuCtxGetStreamPriorityRange(int *least, int *most) { *least = 0, *most = -5; return 0; }

CUresult cuStreamCreate(CUstream *s, unsigned flags) { (*s = calloc(1, sizeof **s))->context = current; return use(*s); }
CUresult cuStreamCreateWithPriority(CUstream *s, unsigned flags, int priority) { return cuStreamCreate(s, flags); }
CUresult cuStreamDestroy(CUstream s) { return !s || s->destroyed++ ? CUDA_ERROR_INVALID_HANDLE : 0; }
CUresult cuStreamGetCtx(CUstream s, CUcontext *c) { *c = s ? s->context : current; return use(0); }
CUresult cuStreamQuery(CUstream s) { return use(s); }
CUresult cuStreamSynchronize(CUstream s) { return use(s); }
CUresult cuStreamIsCapturing(CUstream s, CUstreamCaptureStatus *status) { *status = s && s->capturing; return use(s); }
CUresult cuStreamBeginCapture(CUstream s, CUstreamCaptureMode mode) { s->capturing = 1; return use(s); }
CUresult cuStreamEndCapture(CUstream s, CUgraph *graph) { s->capturing = 0, *graph = 0; return use(s); }
CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags) { *exec = 0; return 0; }
CUresult cuGraphLaunch(CUgraphExec exec, CUstream s) { return use(s); }
CUresult cuGraphExecDestroy(CUgraphExec exec) { return 0; }

CUresult cuEventCreate(CUevent *e, unsigned flags) { *e = 0; return use(0); }
CUresult cuEventRecord(CUevent e, CUstream s) { return use(s); }
CUresult cuEventSynchronize(CUevent e) { return 0; }
CUresult cuEventDestroy(CUevent e) { return 0; }

/* No memory is ever freed, so no address is used twice. */
CUresult cuMemAlloc(CUdeviceptr *p, size_t size) { return allocate(p, size, CU_MEMORYTYPE_DEVICE, 0, current); }
CUresult cuMemAllocManaged(CUdeviceptr *p, size_t size, unsigned flags) { return allocate(p, size, CU_MEMORYTYPE_DEVICE, 1, current); }
CUresult cuMemHostAlloc(void **p, size_t size, unsigned flags) { return allocate((CUdeviceptr *)p, size, CU_MEMORYTYPE_HOST, 0, current); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *p, size_t size, CUmemoryPool pool, CUstream s) { return allocate(p, size, CU_MEMORYTYPE_DEVICE, 0, 0); }
CUresult cuMemAddressReserve(CUdeviceptr *p, size_t size, size_t align, CUdeviceptr at, unsigned long long flags) { return allocate(p, size, CU_MEMORYTYPE_DEVICE, 0, 0) ?: map(*p, 0); }
CUresult cuMemGetAllocationGranularity(size_t *page, const CUmemAllocationProp *kind, CUmemAllocationGranularity_flags which) { *page = 4096; return 0; }
CUresult cuMemCreate(CUmemGenericAllocationHandle *memory, size_t size, const CUmemAllocationProp *kind, unsigned long long flags) { return 0; }
CUresult cuMemMap(CUdeviceptr p, size_t size, size_t offset, CUmemGenericAllocationHandle memory, unsigned long long flags) { return map(p, size); }
CUresult cuMemUnmap(CUdeviceptr p, size_t size) { return map(p, 0); }
CUresult cuMemAddressFree(CUdeviceptr p, size_t size) { return 0; }
CUresult cuMemSetAccess(CUdeviceptr p, size_t size, const CUmemAccessDesc *access, size_t count) { return 0; }
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *props) { *pool = 0; return 0; }
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) { return 0; }
CUresult cuMemFree(CUdeviceptr p) { return 0; }

CUresult cuMemsetD8Async(CUdeviceptr p, unsigned char value, size_t size, CUstream s) { memset((void *)p, value, size); return use(s); }
CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream s) { memcpy((void *)dst, (void *)src, size); return use(s); }
