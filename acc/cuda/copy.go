//go:build cuda

package cuda

import (
	"math"
	"runtime"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
)

// stageBytes is large enough to reach full speed over PCIe, and small enough to
// stay in the host's cache.
const stageBytes = 2 << 20

// A stage is pinned memory through which pageable memory is copied. The driver
// would do that itself, but it spins on a core until the stream gets there.
type stage struct {
	address driver.Address
	inUse   *mark // reached when the device has finished with the memory
}

// takeStage returns a stage that nothing is using.
func (d *device) takeStage() (*stage, error) {
	if s, ok := d.stages.take(); ok {
		return s, nil
	}
	address, err := d.allocOwn(stageBytes, driver.Pinned)
	return &stage{address: address}, err
}

// await parks until the host may use s. The context is current.
func (s *stage) await() error {
	if s.inUse == nil {
		return nil
	}
	defer s.release()
	if err := s.inUse.event.Synchronize(); err != nil {
		return lost(explain(err))
	}
	return nil
}

func (s *stage) release() {
	if s.inUse != nil {
		s.inUse.Release()
		s.inUse = nil
	}
}

func (q *queue) Copy(c *driver.Copy) error {
	if c.Rows == 0 {
		return nil
	}
	err := q.device.do(func() error {
		switch {
		case c.Settles() && c.Src.Space == driver.Global:
			return q.download(c.Dst.Bytes(c.Width), c.Src)
		case c.Settles():
			if err := q.device.finish(q.stream); err != nil {
				return lost(explain(err))
			}
			c.MoveRows(0, c.Rows)
			return nil
		case c.Waits():
			return q.upload(c.Dst, c.Src.Bytes(c.Width))
		case (c.DstPeer != nil || c.SrcPeer != nil) && c.Dst.Space == driver.Global && c.Src.Space == driver.Global:
			// A pool's memory is mapped on its own card alone, so the driver must be told whose it is.
			return copyPeer(q.stream, c, q.contextOf(c.DstPeer), q.contextOf(c.SrcPeer))
		case c.Rows > 1 && max(c.DstPitch, c.SrcPitch) <= math.MaxInt32:
			return copyRows(q.stream, c)
		}
		for row := range c.Rows {
			if err := q.move(c.Dst.Add(row*c.DstPitch), c.Src.Add(row*c.SrcPitch), c.Width); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !c.Settles() {
		return err
	}
	control := q.control
	q.control = nil
	return q.device.collect(control)
}

// contextOf returns the context of a peer or, given none, the queue's own.
func (q *queue) contextOf(peer driver.Device) cu.CUContext {
	if d, ok := peer.(*device); ok {
		return d.context
	}
	return q.device.context
}

// move enqueues a copy, whose direction the driver infers from the addresses.
func (q *queue) move(dst, src driver.Address, size int) error {
	from := src.Device
	if src.Space == driver.Pageable { // a little, which the driver takes before it returns
		from = uint64(uintptr(src.Host))
		defer runtime.KeepAlive(src.Host)
	}
	return cu.MemcpyAsync(cu.DevicePtr(dst.Device), cu.DevicePtr(from), int64(size), q.stream)
}

// stage returns the stage for a piece of a copy, once the device has left it.
// Pieces alternate between two, so that the host and the device work together.
func (q *queue) stage(offset int) (*stage, error) {
	i := offset / stageBytes % len(q.stages)
	if q.stages[i] == nil {
		s, err := q.device.takeStage()
		if err != nil {
			return nil, err
		}
		q.stages[i] = s
	}
	return q.stages[i], q.stages[i].await()
}

// moveStaged enqueues a copy of which s is one end.
func (q *queue) moveStaged(s *stage, dst, src driver.Address, size int) (err error) {
	if err = q.move(dst, src, size); err == nil {
		s.inUse, err = q.device.mark(q.stream, false)
	}
	return err
}

func (q *queue) upload(dst driver.Address, src []byte) error {
	for at := 0; at < len(src); at += stageBytes {
		s, err := q.stage(at)
		if err != nil {
			return err
		}
		size := copy(s.address.Bytes(stageBytes), src[at:])
		if err := q.moveStaged(s, dst.Add(at), s.address, size); err != nil {
			return err
		}
	}
	return nil
}

// download asks for each piece before it empties the stage of the one before.
func (q *queue) download(dst []byte, src driver.Address) error {
	for at := 0; at < len(dst)+stageBytes; at += stageBytes {
		if at < len(dst) {
			s, err := q.stage(at)
			if err == nil {
				err = q.moveStaged(s, s.address, src.Add(at), min(stageBytes, len(dst)-at))
			}
			if err != nil {
				return err
			}
		}
		if before := at - stageBytes; before >= 0 {
			s, err := q.stage(before)
			if err != nil {
				return err
			}
			copy(dst[before:], s.address.Bytes(stageBytes))
		}
	}
	return nil
}
