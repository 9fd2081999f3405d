package backing

import (
	"runtime"
	"sync"
)

// EachPart splits n items of so many words each among the cores, if they are enough work, and waits.
func EachPart(n, words int, do func(lo, hi int)) {
	const minWords = 1 << 16
	parts := max(min(runtime.GOMAXPROCS(0), n, n*words/minWords+1), 1)
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { do(n*part/parts, n*(part+1)/parts) })
	}
	do(0, n/parts)
	others.Wait()
}
