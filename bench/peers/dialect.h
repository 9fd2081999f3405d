// Lets one text be a plain kernel in CUDA C++, in C with OpenMP and in ISPC.
//
//	GRID(scale, n, (U int n, float *R y), (n, y)) { y[i] *= 2; }
//
// defines run_scale, which runs the body for each i below n. GRID2 gives the body y and x, and GRID3
// z too. The launches are the usual first ones: blocks of 256 or of 32 by 8, a parallel for, a foreach.
//
// FN marks a helper, R a pointer that aliases no other, and U a value that all lanes share.
#pragma once

#define LIST(...) __VA_ARGS__

#if defined(ISPC)

#define FN static inline
#define R uniform
#define U uniform
#define DOUBLE(literal) literal##d
#define STRUCT(name) struct name
#define ATOMIC_ADD(array, index, value) \
	foreach_active (lane) array[extract(index, lane)] += extract(value, lane) // there is one thread
typedef unsigned int8 uint8_t;
typedef unsigned int64 uint64_t;

#define LAUNCH(name, params) export void run_##name params
#define LAUNCH1(name, n, params, args) \
	LAUNCH(name, params) { foreach (i = 0 ... n) name(i, LIST args); }
#define LAUNCH2(name, ny, nx, params, args) \
	LAUNCH(name, params) { \
		for (U int y = 0; y < ny; y++) \
			foreach (x = 0 ... nx) name(y, x, LIST args); \
	}
#define LAUNCH3(name, nz, ny, nx, params, args) \
	LAUNCH(name, params) { \
		for (U int z = 0; z < nz; z++) \
			for (U int y = 0; y < ny; y++) \
				foreach (x = 0 ... nx) name(z, y, x, LIST args); \
	}

#elif defined(__CUDACC__)

#include <stdint.h>

#define FN __device__ inline
#define R __restrict__
#define U
#define DOUBLE(literal) literal
#define STRUCT(name) struct name
#define ATOMIC_ADD(array, index, value) atomicAdd(&array[index], value)

#define THREAD(axis) (int)(blockIdx.axis * blockDim.axis + threadIdx.axis)
#define LAUNCH1(name, n, params, args) \
	__global__ void name##_kernel params { \
		if (THREAD(x) < n) name(THREAD(x), LIST args); \
	} \
	void run_##name params { name##_kernel<<<(n + 255) / 256, 256>>> args; }
#define LAUNCH2(name, ny, nx, params, args) \
	__global__ void name##_kernel params { \
		if (THREAD(x) < nx && THREAD(y) < ny) name(THREAD(y), THREAD(x), LIST args); \
	} \
	void run_##name params { name##_kernel<<<dim3((nx + 31) / 32, (ny + 7) / 8), dim3(32, 8)>>> args; }
#define LAUNCH3(name, nz, ny, nx, params, args) \
	__global__ void name##_kernel params { \
		if (THREAD(x) < nx && THREAD(y) < ny) name(blockIdx.z, THREAD(y), THREAD(x), LIST args); \
	} \
	void run_##name params { name##_kernel<<<dim3((nx + 31) / 32, (ny + 7) / 8, nz), dim3(32, 8)>>> args; }

#else

#include <stdint.h>
#include <tgmath.h>

#define FN static inline
#define R restrict
#define U
#define DOUBLE(literal) literal
#define STRUCT(name) \
	typedef struct name name; \
	struct name
#define ATOMIC_ADD(array, index, value) _Pragma("omp atomic") array[index] += value
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#define LAUNCH1(name, n, params, args) \
	void run_##name params { \
		_Pragma("omp parallel for") for (int i = 0; i < n; i++) name(i, LIST args); \
	}
#define LAUNCH2(name, ny, nx, params, args) \
	void run_##name params { \
		_Pragma("omp parallel for schedule(dynamic, 4)") for (int y = 0; y < ny; y++) \
			for (int x = 0; x < nx; x++) name(y, x, LIST args); \
	}
#define LAUNCH3(name, nz, ny, nx, params, args) \
	void run_##name params { \
		_Pragma("omp parallel for collapse(2)") for (int z = 0; z < nz; z++) \
			for (int y = 0; y < ny; y++) \
				for (int x = 0; x < nx; x++) name(z, y, x, LIST args); \
	}

#endif

#define GRID(name, n, params, args) \
	FN void name(int i, LIST params); \
	LAUNCH1(name, n, params, args) \
	FN void name(int i, LIST params)
#define GRID2(name, ny, nx, params, args) \
	FN void name(U int y, int x, LIST params); \
	LAUNCH2(name, ny, nx, params, args) \
	FN void name(U int y, int x, LIST params)
#define GRID3(name, nz, ny, nx, params, args) \
	FN void name(U int z, U int y, int x, LIST params); \
	LAUNCH3(name, nz, ny, nx, params, args) \
	FN void name(U int z, U int y, int x, LIST params)
