// What launches, graphs and host functions cost through CUDA's driver interface.
#include <cuda.h>

#include "peer.cuh"

#define DRIVER(call) \
	do { \
		if ((call) != CUDA_SUCCESS) peer_fail("the driver refused", #call); \
	} while (0)

__global__ void count(long *total, long length) {
	if (blockIdx.x == 0 && threadIdx.x == 0 && length > 0) total[0]++;
}

static CUstream stream;
static CUfunction function;
static CUgraphExec graph;
static long *total, launches, replays, expected, called, expected_calls;

static void launch() {
	long length = 1;
	void *args[] = {&total, &length};
	DRIVER(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, args, nullptr));
}

static void burst() {
	for (long i = 0; i < launches; i++) launch();
	expected += launches;
}

static void replay() {
	for (long i = 0; i < replays; i++) DRIVER(cuGraphLaunch(graph, stream));
	expected += replays * launches;
}

static void call(void *) { called++; }

static void chain() {
	for (long i = 0; i < launches; i++) {
		launch();
		DRIVER(cuLaunchHostFunc(stream, call, nullptr));
	}
	expected += launches;
	expected_calls += launches;
	DRIVER(cuStreamSynchronize(stream));
}

// host_ms times only the enqueuing.
static double host_ms(void (*f)()) {
	double ms = peer_wall_ms(f);
	DRIVER(cuStreamSynchronize(stream));
	return ms;
}

static double stream_ms(void (*f)()) {
	static cudaEvent_t start, end;
	if (!start) {
		PEER_CHECK(cudaEventCreate(&start));
		PEER_CHECK(cudaEventCreate(&end));
	}
	PEER_CHECK(cudaEventRecord(start, stream));
	f();
	PEER_CHECK(cudaEventRecord(end, stream));
	PEER_CHECK(cudaEventSynchronize(end));
	float ms;
	PEER_CHECK(cudaEventElapsedTime(&ms, start, end));
	return ms;
}

static void save() {
	long counted;
	PEER_CHECK(cudaMemcpy(&counted, total, sizeof counted, cudaMemcpyDeviceToHost));
	long missed = labs(expected - counted) + labs(expected_calls - called);
	peer_output("missed", &missed, sizeof missed);
}

int main() {
	launches = peer_int("launches");
	replays = peer_int("replays");
	total = peer_device_alloc<long>(1);
	PEER_CHECK(cudaDeviceSynchronize());
	PEER_CHECK(cudaGetFuncBySymbol(&function, (const void *)count));
	DRIVER(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

	const char *mode = peer_string("mode");
	if (strcmp(mode, "enqueue") == 0) return peer_serve(host_ms, burst, save);
	if (strcmp(mode, "hostfunc") == 0) return peer_serve(peer_wall_ms, chain, save);

	CUgraph captured;
	DRIVER(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
	for (long i = 0; i < launches; i++) launch();
	DRIVER(cuStreamEndCapture(stream, &captured));
	DRIVER(cuGraphInstantiateWithFlags(&graph, captured, 0));
	return peer_serve(stream_ms, replay, save);
}
