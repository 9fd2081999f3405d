//go:build cgo && (amd64 || arm64 || ppc64le || riscv64 || loong64)

package executor

/*
#cgo noescape suri_call
#cgo nocallback suri_call
#cgo linux CFLAGS: -D_GNU_SOURCE
#include "stack.h"

static int suri_call(void *entry, const uint64_t *args, uint64_t *control, uint64_t *scratch, int64_t lo, int64_t hi, int64_t blocks) {
	return suri_run_with_room(&(suri_blocks){entry, args, control, scratch, lo, hi, blocks});
}

// The features are those that SURI_ENTRIES in the CPU prelude asks for.
static int suri_level(void) {
#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
	__builtin_cpu_init();
	if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))) return 0;
	return HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl") ? 2 : 1;
#else
	return 0;
#endif
}
*/
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
)

// HasNative reports whether this build has the Native executor.
const HasNative = true

// BestLevel returns the highest level that this processor runs.
var BestLevel = sync.OnceValue(func() Level { return Level(C.suri_level()) })

var scratchPool = sync.Pool{New: func() any { return new([]uint64) }}

func (n *nativeRun) exec(args unsafe.Pointer, shape kernel.Shape, lo, hi int) {
	var scratch *uint64
	if shape.Scratch > 0 {
		const line = 8 // words in a cache line
		words, _ := scratchPool.Get().(*[]uint64)
		defer scratchPool.Put(words)
		if need := shape.Scratch/8 + line; len(*words) < need {
			*words = make([]uint64, need)
		}
		scratch = &(*words)[-uintptr(unsafe.Pointer(&(*words)[0]))/8%line]
	}
	errno := C.suri_call(n.entry, (*C.uint64_t)(args), (*C.uint64_t)(unsafe.Pointer(&n.control)), (*C.uint64_t)(scratch),
		C.int64_t(lo), C.int64_t(hi), C.int64_t(shape.Blocks))
	if errno != 0 {
		atomic.StoreUint32(&n.errno, uint32(errno))
	}
}
