// CUB's sum, exclusive scan and stable sort of pairs; the parameter op chooses.
#include <cstdint>
#include <cub/cub.cuh>
#include <string>

#include "peer.cuh"

static std::string op;
static int n;
static uint32_t *values, *out;
static uint64_t *keys, *sorted;
static void *scratch;
static size_t scratch_bytes;

// With no scratch yet, CUB only reports how much it needs.
static void run() {
	if (op == "reduce") {
		PEER_CHECK(cub::DeviceReduce::Sum(scratch, scratch_bytes, values, out, n));
	} else if (op == "scan") {
		PEER_CHECK(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, values, out, n));
	} else {
		PEER_CHECK(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, sorted, values, out, n));
	}
}

static size_t results() { return op == "reduce" ? 1 : n; }

static void save() { peer_device_output("out", out, results()); }

int main() {
	op = peer_string("op");
	n = peer_int("n");
	values = peer_device_input<uint32_t>("values", n);
	out = peer_device_alloc<uint32_t>(results());
	if (op == "sort") {
		keys = peer_device_input<uint64_t>("keys", n);
		sorted = peer_device_alloc<uint64_t>(n);
	}
	run();
	scratch = peer_device_alloc<char>(scratch_bytes);
	return peer_serve(peer_device_ms, run, save);
}
