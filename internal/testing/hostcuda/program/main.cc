// Runs one launch of the kernel above. The input is a request, the parameters, and for each
// allocation its address, size and bytes. The output is the control block, and those bytes again.

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define UNCHECKED __attribute__((no_sanitize("kernel-address", "signed-integer-overflow")))

static struct { u64 address, size; } allocations[64];

UNCHECKED static void require(bool ok, const char *problem) {
	if (ok) return;
	fprintf(stderr, "thread %u of block %u, %u, %u: %s: ", threadIdx.x, blockIdx.x, blockIdx.y, blockIdx.z, problem);
	exit(1);
}

// The stack and the program itself lie far from the arena.
UNCHECKED static void touch(u64 address, u64 size) {
	bool ok = address - ARENA >= ARENA / 2;
	for (u64 i = 0; !ok && i < request.allocations; i++)
		ok = address >= allocations[i].address && address + size <= allocations[i].address + allocations[i].size;
	require(ok, "an access lies outside the buffers");
}

// The sanitizers call these.
extern "C" {
#define ACCESS(size) \
	UNCHECKED void __asan_load##size##_noabort(void *p) { touch((u64)p, size); } \
	UNCHECKED void __asan_store##size##_noabort(void *p) { touch((u64)p, size); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
UNCHECKED void __asan_loadN_noabort(void *p, long size) { touch((u64)p, size); }
UNCHECKED void __asan_storeN_noabort(void *p, long size) { touch((u64)p, size); }
UNCHECKED void __asan_handle_no_return() {}

#define OVERFLOWS(op) \
	UNCHECKED void __ubsan_handle_##op##_overflow(void *, void *, void *) { require(false, "a signed integer overflows"); }
OVERFLOWS(add) OVERFLOWS(sub) OVERFLOWS(mul) OVERFLOWS(divrem)
UNCHECKED void __ubsan_handle_negate_overflow(void *, void *) { require(false, "a signed integer overflows"); }
}

UNCHECKED static void receive(void *p, u64 size) { require(fread(p, 1, size, stdin) == size, "the input is short"); }

template <class Params> UNCHECKED void launch(void (*kernel)(Params)) {
	static union { Params params; u64 words[sizeof(Params) / 8 + 1]; } block;
	receive(block.words, 8 * request.params);
	require(request.allocations <= sizeof allocations / sizeof *allocations, "there are too many buffers");
	for (u64 i = 0; i < request.allocations; i++) {
		receive(&allocations[i], sizeof *allocations);
		void *p = (void *)allocations[i].address;
		require(mmap(p, allocations[i].size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == p, "an address is taken");
		receive(p, allocations[i].size);
	}

	struct { suri_control head; u64 log; } report{}, control{}; // see kernel.Control
	control.head.report = &report;
	control.log = request.log;
	block.params.control = &control.head;
	for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
		for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
			for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
				for (threadIdx.x = 0; threadIdx.x < SURI_THREADS; threadIdx.x++) kernel(block.params);

	fwrite(&report, sizeof report, 1, stdout);
	for (u64 i = 0; i < request.allocations; i++) fwrite((void *)allocations[i].address, 1, allocations[i].size, stdout);
}

UNCHECKED int main() {
	receive(&request, sizeof request);
	assumed = request.assumed;
	gridDim = {(u32)request.blocks[0], (u32)request.blocks[1], (u32)request.blocks[2]};
	launch(suri_kernel);
}
