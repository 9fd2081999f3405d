// What a baseline in C or CUDA C++ needs to talk to the benchmark harness.
// Its main function reads its parameters and inputs and then calls peer_serve.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static inline void peer_fail(const char *what, const char *name) {
	fprintf(stderr, "%s: %s\n", what, name);
	exit(1);
}

static inline const char *peer_string(const char *name) {
	char variable[128];
	snprintf(variable, sizeof variable, "PEER_%s", name);
	const char *value = getenv(variable);
	if (!value) peer_fail("no such parameter", name);
	return value;
}

static inline long peer_int(const char *name) { return atol(peer_string(name)); }
static inline double peer_float(const char *name) { return atof(peer_string(name)); }

// peer_alloc returns zeroed memory that starts on a cache line. Like Suri's buffers, a large
// block asks for huge pages.
static inline void *peer_alloc(size_t bytes) {
	size_t alignment = bytes >= 4 << 20 ? 2 << 20 : 64, size = (bytes / alignment + 1) * alignment;
	void *p = aligned_alloc(alignment, size);
	if (!p) peer_fail("out of memory", "peer_alloc");
#ifdef MADV_HUGEPAGE
	if (alignment > 64) madvise(p, size, MADV_HUGEPAGE);
#endif
	return memset(p, 0, bytes);
}

static inline void *peer_input(const char *name, size_t bytes) {
	void *p = peer_alloc(bytes);
	FILE *f = fopen(name, "rb");
	if (!f || fread(p, 1, bytes, f) != bytes) peer_fail("cannot read input", name);
	fclose(f);
	return p;
}

static inline void peer_output(const char *name, const void *p, size_t bytes) {
	char file[128];
	snprintf(file, sizeof file, "%s.out", name);
	FILE *f = fopen(file, "wb");
	if (!f || fwrite(p, 1, bytes, f) != bytes || fclose(f)) peer_fail("cannot write output", name);
}

// peer_wall_ms returns how long one call of f takes by the host's clock.
static inline double peer_wall_ms(void (*f)(void)) {
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	f();
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}

// peer_serve answers the harness until it hangs up. The timer is peer_wall_ms
// or peer_device_ms; save calls peer_output for each result.
static inline int peer_serve(double (*timer)(void (*)(void)), void (*run)(void), void (*save)(void)) {
	char request[16];
	while (fgets(request, sizeof request, stdin)) {
		if (strcmp(request, "run\n") == 0) {
			printf("%.6f\n", timer(run));
		} else {
			save();
			puts("saved");
		}
		fflush(stdout);
	}
	return 0;
}
