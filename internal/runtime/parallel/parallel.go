package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// Runs calls do for each run of at most size numbers from 0 up to n, on at most workers goroutines,
// of which the caller's is one. After an error it starts no more runs.
func Runs(n, size, workers int, do func(first, end int) error) error {
	if n <= size {
		if n == 0 {
			return nil
		}
		return do(0, n)
	}
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
		errs    = make([]error, min(workers, (n+size-1)/size))
	)
	work := func(worker int) {
		for errs[worker] == nil {
			first := int(next.Add(int64(size))) - size
			if first >= n {
				return
			}
			errs[worker] = do(first, min(first+size, n))
		}
		next.Store(int64(n))
	}
	for worker := 1; worker < len(errs); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	return cmp.Or(errs...)
}
