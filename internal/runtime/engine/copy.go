package engine

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
)

// Rows is the shape of a copy, in bytes. The caller has checked that it fits.
type Rows struct{ Count, Width, DstPitch, SrcPitch int }

// Copy copies rows between regions of the stream's device.
func (s *Stream) Copy(name string, dst, src Region, rows Rows) {
	op := s.newOp(opCopy)
	to, dstErr := op.local(dst)
	from, srcErr := op.local(src)
	err := cmp.Or(dstErr, srcErr)
	if err == nil && mayAlias(dst, src) {
		if to.Device == from.Device && rows.DstPitch == rows.SrcPitch {
			rows.Count = 0
		} else if rows.overlap(int(to.Device-from.Device), 0) {
			err = fmt.Errorf("%w: the source and the destination overlap", ErrArgument)
		}
	}
	s.enqueueCopy(name, op, to, from, rows, err)
}

// mayAlias reports whether two regions of one device can have bytes in common. Memory can be
// borrowed more than once.
func mayAlias(a, b Region) bool {
	return a.memory != nil && b.memory != nil && a.memory.block.device == b.memory.block.device &&
		(a.memory == b.memory || (a.memory.block.borrowed || b.memory.block.borrowed) && a.Overlaps(b))
}

// overlap reports whether a row that starts at dst meets one that starts at src.
func (r Rows) overlap(dst, src int) bool {
	if r.Width == 0 {
		return false
	}
	for i, j := 0, 0; i < r.Count && j < r.Count; {
		switch d, s := dst+i*r.DstPitch, src+j*r.SrcPitch; {
		case d+r.Width <= s:
			i++
		case s+r.Width <= d:
			j++
		default:
			return true
		}
	}
	return false
}

// Upload copies as many bytes as dst has from the host.
func (s *Stream) Upload(name string, dst Region, src unsafe.Pointer) {
	op := s.newOp(opCopy)
	to, err := op.local(dst)
	s.enqueueCopy(name, op, to, op.hostOperand(src, dst.size), Rows{Count: 1, Width: dst.size}, err)
}

// Download copies src to the host.
func (s *Stream) Download(name string, dst unsafe.Pointer, src Region) {
	op := s.newOp(opCopy)
	from, err := op.local(src)
	s.enqueueCopy(name, op, op.hostOperand(dst, src.size), from, Rows{Count: 1, Width: src.size}, err)
}

// hostOperand returns the address of a host slice. One that lies in a pinned
// buffer stands for that buffer, which kernels may still be writing.
func (op *Op) hostOperand(p unsafe.Pointer, size int) driver.Address {
	if size > 0 {
		if b := op.stream.device.retainPinned(p, size); b != nil {
			op.blocks = append(op.blocks, b)
			return b.address.Add(int(uintptr(p) - uintptr(b.address.Host)))
		}
	}
	return driver.Address{Space: driver.Pageable, Host: p}
}

// Transfer copies between regions of equal size, which may belong to any devices.
func (s *Stream) Transfer(name string, dst, src Region) {
	if mayAlias(dst, src) && dst.memory.block.device == s.device {
		s.Copy(name, dst, src, Rows{Count: 1, Width: dst.size})
		return
	}
	op := s.newOp(opCopy)
	to, dstErr := op.reachable(dst)
	from, srcErr := op.reachable(src)
	op.copy.DstPeer, op.copy.SrcPeer = s.peerOf(dst, to), s.peerOf(src, from)
	s.enqueueCopy(name, op, to, from, Rows{Count: 1, Width: dst.size}, cmp.Or(dstErr, srcErr))
}

// peerOf returns the driver of r, if s reaches r in another device's Global memory.
func (s *Stream) peerOf(r Region, at driver.Address) driver.Device {
	if at.Space != driver.Global || at.Device == 0 || r.memory.block.device == s.device {
		return nil
	}
	return r.memory.block.device.driver
}

// reachable returns an address at which op's device can copy to or from r.
func (op *Op) reachable(r Region) (driver.Address, error) {
	address, err := op.operand(r)
	if err != nil || r.memory == nil || r.memory.block.device == op.stream.device {
		return address, err
	}
	op.foreign = true
	switch {
	case op.stream.recording != nil: // it would keep that accelerator from closing
		err = fmt.Errorf("%w (%s), which a graph cannot hold", ErrForeign, r.memory.block.device.name)
	case r.size == 0:
	case address.Host != nil:
		address = driver.Address{Space: driver.Pageable, Host: address.Host}
	case op.stream.device.driver.Peer(r.memory.block.device.driver):
	default:
		err = fmt.Errorf("%w: %s cannot reach the memory of %s; use a stream of the latter",
			ErrForeign, op.stream.device.name, r.memory.block.device.name)
	}
	return address, err
}

func (s *Stream) enqueueCopy(name string, op *Op, dst, src driver.Address, rows Rows, err error) {
	if rows.Count == 0 || rows.Width == 0 {
		rows = Rows{}
		dst, src = driver.Address{}, driver.Address{}
	} else if rows.DstPitch == rows.Width && rows.SrcPitch == rows.Width {
		rows.Count, rows.Width = 1, rows.Count*rows.Width
	}
	c := &op.copy
	c.Dst, c.Src, c.DstPitch, c.SrcPitch, c.Width, c.Rows = dst, src, rows.DstPitch, rows.SrcPitch, rows.Width, rows.Count
	s.enqueueAs(name, op, err)
}

// Fill repeats pattern over dst.
func (s *Stream) Fill(name string, dst Region, pattern []byte) {
	op := s.newOp(opFill)
	to, err := op.local(dst)
	op.copy, op.pattern = driver.Copy{Dst: to, Width: dst.size}, append(op.pattern, pattern...)
	s.enqueueAs(name, op, err)
}
