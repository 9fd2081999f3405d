// CUB's counterparts of package segmented; the parameter op chooses. CUB scans segments only by key, so
// like the reduction by key, that is given each item's segment as its key.
#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <string>

#include "peer.cuh"

static std::string op;
static int n, segments, *offsets, *runs;
static uint32_t *keys, *values, *out_keys, *out;
static void *scratch;
static size_t scratch_bytes;

// With no scratch yet, CUB only reports how much it needs.
static void run() {
	if (op == "reduce") {
		PEER_CHECK(cub::DeviceSegmentedReduce::Sum(scratch, scratch_bytes, values, out, segments, offsets, offsets + 1));
	} else if (op == "scan") {
		PEER_CHECK(cub::DeviceScan::InclusiveSumByKey(scratch, scratch_bytes, keys, values, out, n));
	} else if (op == "bykey") {
		PEER_CHECK(cub::DeviceReduce::ReduceByKey(scratch, scratch_bytes, keys, out_keys, values, out, runs, cuda::std::plus<uint32_t>(), n));
	} else {
		PEER_CHECK(cub::DeviceSegmentedSort::StableSortPairs(scratch, scratch_bytes, keys, out_keys, values, out, n, segments, offsets, offsets + 1));
	}
}

static void save() { peer_device_output("out", out, op == "reduce" || op == "bykey" ? segments : n); }

int main() {
	op = peer_string("op");
	n = peer_int("n");
	segments = peer_int("segments");
	offsets = peer_device_input<int>("offsets", segments + 1);
	values = peer_device_input<uint32_t>("values", n);
	if (op != "reduce") keys = peer_device_input<uint32_t>("keys", n);
	out_keys = peer_device_alloc<uint32_t>(n);
	out = peer_device_alloc<uint32_t>(n);
	runs = peer_device_alloc<int>(1);
	run();
	scratch = peer_device_alloc<char>(scratch_bytes);
	return peer_serve(peer_device_ms, run, save);
}
