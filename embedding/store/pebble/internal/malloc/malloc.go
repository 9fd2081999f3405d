package malloc

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

// largeBlock is the size from which a block gets pages of its own, and the most
// that a heap keeps free at its end.
const largeBlock = 256 << 10

// fixThresholds applies largeBlock to the whole process, unless its environment
// has settings of its own. Left alone, glibc raises the thresholds to the size
// of a write buffer, and every heap then keeps some where no trim reaches them.
var fixThresholds = sync.OnceFunc(func() {
	if !strings.Contains(os.Getenv("GLIBC_TUNABLES"), "_threshold=") &&
		os.Getenv("MALLOC_MMAP_THRESHOLD_") == "" && os.Getenv("MALLOC_TRIM_THRESHOLD_") == "" {
		mapFrom(largeBlock)
	}
})

// A Trimmer releases the free pages inside the heaps as their blocks turn over.
type Trimmer struct {
	period   int64
	turnover atomic.Int64
}

// NewTrimmer returns a Trimmer that acts once in every period of bytes.
func NewTrimmer(period int64) *Trimmer {
	fixThresholds()
	return &Trimmer{period: period}
}

// Note counts bytes that may have been allocated in place of others.
func (t *Trimmer) Note(bytes int) {
	if now := t.turnover.Add(int64(bytes)); now/t.period != (now-int64(bytes))/t.period {
		trim()
	}
}
