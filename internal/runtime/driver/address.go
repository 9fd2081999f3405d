package driver

import "unsafe"

// Space is the kind of memory that an address lies in.
type Space uint8

const (
	// Global is a device's own memory.
	Global Space = iota
	// Pinned is host memory that a device's kernels address.
	Pinned
	// Pageable is ordinary host memory.
	Pageable
)

// An Address is a place in memory, as the host and as kernels see it.
type Address struct {
	Space  Space
	Host   unsafe.Pointer // nil if the host cannot reach it
	Device uint64         // zero if kernels cannot reach it
}

// Add returns the address n bytes on, which must lie in the same allocation.
func (a Address) Add(n int) Address {
	if a.Host != nil {
		a.Host = unsafe.Add(a.Host, n)
	}
	if a.Device != 0 {
		a.Device += uint64(n)
	}
	return a
}

// Bytes returns the n bytes at an address that the host can reach.
func (a Address) Bytes(n int) []byte { return unsafe.Slice((*byte)(a.Host), n) }

// A Copy moves Rows runs of Width bytes. Source and destination do not
// overlap, and a copy of several rows involves no pageable memory.
type Copy struct {
	Dst, Src           Address
	DstPitch, SrcPitch int // bytes from one row to the next
	Width, Rows        int

	// The devices whose Global memory the ends are, where that is a peer of the
	// queue's own. Such a copy has one row.
	DstPeer, SrcPeer Device
}

// SmallUpload is the most pageable memory that an [AsyncQueue] takes at once,
// without waiting for the device.
const SmallUpload = 32 << 10

// Waits reports whether an [AsyncQueue] may wait for its earlier work while
// it makes the copy. It has finished with pageable memory when it returns.
func (c *Copy) Waits() bool {
	return c.Settles() || c.Src.Space == Pageable && c.Width > SmallUpload
}

// Settles reports whether the host writes the destination. An [AsyncQueue]
// is idle after such a copy, and has returned any fault since its last mark.
func (c *Copy) Settles() bool {
	return c.Dst.Space == Pageable || c.Dst.Space == Pinned && c.Src.Space != Global
}

// MoveRows copies rows lo to hi between addresses that the host can reach.
func (c *Copy) MoveRows(lo, hi int) {
	for row := lo; row < hi; row++ {
		copy(c.Dst.Add(row*c.DstPitch).Bytes(c.Width), c.Src.Add(row*c.SrcPitch).Bytes(c.Width))
	}
}
