//go:build linux && cgo

package malloc

/*
#include <malloc.h>

static void suri_map_from(int bytes) {
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, bytes);
	mallopt(M_TRIM_THRESHOLD, bytes);
#endif
}

static void suri_trim(void) {
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
*/
import "C"

func mapFrom(bytes int) { C.suri_map_from(C.int(bytes)) }

func trim() { C.suri_trim() }
