// Arrays that repeat a pattern. Sizes are in bytes, and move is memcpy or its like for a device.
#pragma once

#include "peer.h"

typedef void *(*mover)(void *dst, const void *src, size_t bytes);

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

// periodic_input fills an array with repeats of an input.
static inline void periodic_input(const char *name, void *array, size_t size, size_t period, mover move) {
	void *pattern = peer_input(name, period);
	move(array, pattern, period);
	for (size_t done = period; done < size; done *= 2) move((char *)array + done, array, least(done, size - done));
	free(pattern);
}

// periodic_output saves the first period of an array, and fails unless the rest repeats it.
static inline void periodic_output(const char *name, const void *array, size_t size, size_t period, mover move) {
	period = least(period, size);
	void *first = peer_alloc(period), *later = peer_alloc(period);
	move(first, array, period);
	for (size_t done = period; done < size; done += period) {
		size_t n = least(period, size - done);
		move(later, (const char *)array + done, n);
		if (memcmp(first, later, n) != 0) peer_fail("the output does not repeat", name);
	}
	peer_output(name, first, period);
	free(first), free(later);
}
