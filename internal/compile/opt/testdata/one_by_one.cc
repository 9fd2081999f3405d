// Runs the generated CUDA in unit.cu on the host, a thread at a time, which does for a kernel without
// barriers. The kernel takes out, x and a box. Each line of input gives a launch's blocks, its box and
// the length of x, whose element i is i*i. Each line of output is "fault", or all of out.
#include <cstdio>
#include <vector>

static struct { unsigned x; } blockIdx, gridDim, threadIdx;
static unsigned atomicExch(unsigned *p, unsigned v) { unsigned old = *p; *p = v; return old; }
static void __threadfence_system() {}
// Other kernels of the package use these.
template <class T> T atomicAdd(T *, T);
void __syncthreads();

#define __device__
#define __host__
#define __global__
#define __shared__
#define __noinline__
#define __forceinline__ inline
#define __align__(bytes)
#define __launch_bounds__(...)
#define __builtin_assume(claim)
#define SURI_THREADS 32
#include "unit.cu"

int main() {
	long planes, rows, cols, length;
	while (scanf("%u %ld %ld %ld %ld", &gridDim.x, &planes, &rows, &cols, &length) == 5) {
		long cells = planes * rows * cols;
		std::vector<int> out(cells), x(length);
		for (int i = 0; i < length; i++) x[i] = i * i;
		suri_control report{}, control{};
		control.report = &report;
		for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
			for (threadIdx.x = 0; threadIdx.x < SURI_THREADS; threadIdx.x++)
				suri_kernel({&control, 0, {{out.data(), cells, cells}, {x.data(), length, length}, {{planes, rows, cols}}}});
		if (control.failed)
			printf("fault");
		else
			for (int v : out) printf("%d ", v);
		puts("");
	}
}
