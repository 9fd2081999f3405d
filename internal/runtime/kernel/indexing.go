package kernel

import (
	"cmp"
	"fmt"
	"math"
)

// Indexing is how a kernel's threads find their items.
type Indexing uint8

// The ways of indexing. Generated code holds these values. With all but Spread, a launch has a
// thread, warp or block for each item that it asks for.
const (
	Spread   Indexing = iota // by a loop over the launch, which covers its range on any grid
	Strided                  // in some way that may suit any number of blocks
	ByBlock                  // from the block's index, without the number of blocks
	ByThread                 // likewise, but only ever as Block()*BlockSize() + Index()
)

// ownBlocks returns the blocks of one thread that give each item of l a thread, on the CPU.
func (l *Launch) ownBlocks() int {
	g := &l.Grid
	if g.unit == PerBlock && l.Kernel.Indexing == ByThread {
		threads := cmp.Or(g.options[Threads], defaultThreads)
		return min(g.items, math.MaxInt/threads) * threads
	}
	return g.items
}

// checkBlocks refuses to cut a launch to limit blocks, if its kernel would then leave items undone.
func (l *Launch) checkBlocks(blocks, limit int) error {
	if blocks <= limit || l.Kernel.Indexing < ByBlock {
		return nil
	}
	return fmt.Errorf("kernel %s takes its items from t.Block(), so it needs all %d blocks, but the launch can have %d; loop over t.Grid or t.Blocks, which work with any number",
		l.Kernel.Name, blocks, limit)
}
