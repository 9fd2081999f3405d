//go:build !cuda

package differential

import (
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/interval"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/testing/hostcuda"
)

// Host is the Target that runs CUDA on the host. One launch in four assumes less than it could, as
// happens on a GPU once a kernel has many variants.
//
// It is left out under the tag cuda, where package hostcuda needs the GPU's driver.
func Host() (acc.Accelerator, error) {
	c := &census{kernels: make(map[*kernel.Kernel]*history)}
	reports = append(reports, c)
	return hostcuda.Open(c.settle)
}

// A census records the variants that each kernel has had.
type census struct {
	mu      sync.Mutex
	kernels map[*kernel.Kernel]*history
}

type history struct {
	random         *rand.Rand
	held, failed   uint64 // assumptions, in some launch
	tiled, batched bool
}

func (c *census) settle(k *kernel.Kernel, v *kernel.Variant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.kernels[k]
	if h == nil {
		h = &history{random: rand.New(rand.NewPCG(uint64(k.Index), 0))}
		c.kernels[k] = h
	}
	h.held, h.failed = h.held|v.Assumed, h.failed|^v.Assumed
	h.tiled, h.batched = h.tiled || v.TileRows > 1, h.batched || v.Rounds > 1
	if h.random.IntN(4) == 0 {
		v.Assumed &= h.random.Uint64() | 1<<interval.Narrow // which would take another build
	}
}

func (c *census) String() string {
	count := func(is func(*history) bool) (n int) {
		for _, h := range c.kernels {
			if is(h) {
				n++
			}
		}
		return n
	}
	both := func(assumptions uint64) int {
		return count(func(h *history) bool { return h.held&h.failed&assumptions != 0 })
	}
	return fmt.Sprintf("on the host, %d kernels were tiled and %d batched; %d ran with and without Disjoint, %d Narrow, %d a test",
		count(func(h *history) bool { return h.tiled }), count(func(h *history) bool { return h.batched }),
		both(1<<interval.Disjoint), both(1<<interval.Narrow), both(^uint64(1<<interval.FirstTest-1)))
}
