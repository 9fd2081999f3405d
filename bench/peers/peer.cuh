// What a baseline in CUDA C++ needs beyond peer.h.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <initializer_list>

#include "peer.h"

#define PEER_CHECK(call) \
	do { \
		cudaError_t status = (call); \
		if (status != cudaSuccess) peer_fail(cudaGetErrorString(status), #call); \
	} while (0)

// peer_device_alloc returns n zeroed elements of device memory.
template <class T> T *peer_device_alloc(size_t n) {
	T *p;
	PEER_CHECK(cudaMalloc(&p, n * sizeof(T)));
	PEER_CHECK(cudaMemset(p, 0, n * sizeof(T)));
	return p;
}

template <class T> T *peer_device_input(const char *name, size_t n) {
	T *p = peer_device_alloc<T>(n);
	void *host = peer_input(name, n * sizeof(T));
	PEER_CHECK(cudaMemcpy(p, host, n * sizeof(T), cudaMemcpyHostToDevice));
	free(host);
	return p;
}

template <class T> void peer_device_output(const char *name, const T *p, size_t n) {
	void *host = peer_alloc(n * sizeof(T));
	PEER_CHECK(cudaMemcpy(host, p, n * sizeof(T), cudaMemcpyDeviceToHost));
	peer_output(name, host, n * sizeof(T));
	free(host);
}

// peer_device_ms returns the event time of what f enqueues on the default stream.
inline double peer_device_ms(void (*f)()) {
	static cudaEvent_t start, end;
	if (!start) {
		PEER_CHECK(cudaEventCreate(&start));
		PEER_CHECK(cudaEventCreate(&end));
	}
	PEER_CHECK(cudaEventRecord(start));
	f();
	PEER_CHECK(cudaEventRecord(end));
	PEER_CHECK(cudaEventSynchronize(end));
	PEER_CHECK(cudaGetLastError());
	float ms;
	PEER_CHECK(cudaEventElapsedTime(&ms, start, end));
	return ms;
}

// peer_busy_ms is peer_device_ms behind an untimed call, which hides the cost of enqueuing.
inline double peer_busy_ms(void (*f)()) {
	f();
	return peer_device_ms(f);
}

// peer_tune leaves in setting the candidate with which run is fastest.
template <class T> void peer_tune(T &setting, std::initializer_list<T> candidates, void (*run)()) {
	T best = *candidates.begin();
	double best_ms = 1e30;
	for (T candidate : candidates) {
		setting = candidate;
		double ms[5];
		for (double &m : ms) m = peer_device_ms(run);
		std::sort(ms, ms + 5);
		if (ms[2] < best_ms) best = candidate, best_ms = ms[2];
	}
	setting = best;
}
