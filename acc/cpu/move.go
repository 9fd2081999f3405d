package cpu

import (
	"context"

	"github.com/suri/suri/internal/runtime/driver"
)

// blockBytes is the size of one block of a copy or a fill.
const blockBytes = 256 << 10

// A move is a copy, or a fill if it has a pattern, cut into blocks. Its items
// are rows if it has several, and otherwise bytes.
type move struct {
	driver.Copy
	pattern         []byte
	items, perBlock int
}

func (q *queue) Copy(c *driver.Copy) error {
	m := move{Copy: *c, items: c.Width, perBlock: blockBytes}
	dst, src := uintptr(c.Dst.Host), uintptr(c.Src.Host)
	if c.Rows > 1 {
		m.items, m.perBlock = c.Rows, max(1, blockBytes/max(c.Width, alignment))
	} else if max(dst, src)-min(dst, src) < uintptr(c.Width) {
		m.perBlock = c.Width // a host slice overlaps the buffer that it lies in
	}
	q.perform(m)
	return nil
}

func (q *queue) Fill(dst driver.Address, size int, pattern []byte) error {
	if size > 0 {
		perBlock := max(1, blockBytes/len(pattern)) * len(pattern)
		q.perform(move{Copy: driver.Copy{Dst: dst}, pattern: pattern, items: size, perBlock: perBlock})
	}
	return nil
}

func (q *queue) perform(m move) {
	if m.items > m.perBlock {
		q.move = m
		q.spread(context.Background(), (m.items-1)/m.perBlock+1, q.runMove)
		q.move = move{}
	} else if m.items > 0 {
		m.exec(0, 1)
	}
}

// exec does blocks lo to hi-1.
func (m *move) exec(lo, hi int) {
	switch lo, hi = lo*m.perBlock, min(m.items, hi*m.perBlock); {
	case m.pattern != nil:
		repeat(m.Dst.Bytes(hi)[lo:], m.pattern)
	case m.Rows > 1:
		m.MoveRows(lo, hi)
	default:
		copy(m.Dst.Bytes(hi)[lo:], m.Src.Bytes(hi)[lo:])
	}
}

// repeat fills dst by doubling a seed until that would outgrow the nearest cache.
func repeat(dst, pattern []byte) {
	const maxSeed = 8 << 10
	seed := copy(dst, pattern)
	for done := seed; done < len(dst); {
		done += copy(dst[done:], dst[:seed])
		if done <= maxSeed {
			seed = done
		}
	}
}
