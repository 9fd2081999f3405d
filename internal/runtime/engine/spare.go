package engine

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	maxSpareBlocks = 64
	spareShare     = 8  // a stream's spare blocks take at most this fraction of the device
	wasteShare     = 64 // a block that is used again wastes at most this fraction
)

// spareBlocks holds memory that was allocated on a stream, used only there, and
// freed. The stream can have it again at once, even while work on it is queued,
// because whatever it enqueues next runs after that work.
type spareBlocks struct {
	mu     sync.Mutex
	blocks []*block // oldest first
	bytes  int64
	closed bool
}

// Alloc returns size bytes, with unspecified contents, for work enqueued on s
// from now on.
func (s *Stream) Alloc(size int) (Region, error) {
	if b := s.spare.take(size); b != nil {
		return Region{newMemory(b, s), 0, size}, nil
	}
	b, deferred, err := s.allocateInOrder(size)
	if err != nil {
		return Region{}, err
	}
	r := Region{newMemory(b, s), 0, size}
	if deferred {
		s.enqueueCommit(r)
	}
	return r, nil
}

// sizeClass rounds size up by at most a sixteenth, so that a block also serves
// slightly larger requests. It does not round past the device's capacity.
func (d *Device) sizeClass(size int) int {
	step := max(256, 1<<bits.Len(uint(size)>>5))
	class := (max(size, 1) + step - 1) &^ (step - 1)
	return max(size, int(min(int64(class), d.capacity))) // size itself, on overflow
}

// fits reports whether b serves a request without much waste.
func (b *block) fits(size int) bool {
	class := b.device.sizeClass(size)
	return b.size >= size && b.size/2 <= class && int64(b.size-class) <= b.device.capacity/wasteShare
}

// take removes and returns the smallest block that fits.
func (p *spareBlocks) take(size int) *block {
	p.mu.Lock()
	defer p.mu.Unlock()
	best := -1
	for i, b := range p.blocks {
		if b.fits(size) && (best < 0 || b.size <= p.blocks[best].size) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	return p.remove(best)
}

func (p *spareBlocks) remove(i int) *block {
	b := p.blocks[i]
	p.blocks = slices.Delete(p.blocks, i, i+1)
	p.bytes -= int64(b.size)
	return b
}

// put takes over an owned block. The newest is kept whatever its size.
func (p *spareBlocks) put(b *block) {
	p.mu.Lock()
	p.blocks = append(p.blocks, b)
	p.bytes += int64(b.size)
	var excess []*block
	for n := len(p.blocks); n > 0; n-- {
		if !p.closed && (n == 1 || n <= maxSpareBlocks && p.bytes <= b.device.capacity/spareShare) {
			break
		}
		excess = append(excess, p.remove(0))
	}
	p.mu.Unlock()
	for _, b := range excess {
		b.disown()
	}
}

func (p *spareBlocks) empty() {
	p.mu.Lock()
	blocks := p.blocks
	p.blocks, p.bytes = nil, 0
	p.mu.Unlock()
	for _, b := range blocks {
		b.disown()
	}
}

func (p *spareBlocks) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.empty()
}
