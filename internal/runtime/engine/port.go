package engine

import (
	"context"

	"github.com/suri/suri/internal/runtime/driver"
)

// A Port is the queue of a stream, lent to a host function that holds it. The
// function must wait for every copy that it starts.
type Port struct{ stream *Stream }

// Lend is like HostFunc for a function that moves the bytes of regions itself. They
// stay alive until it returns, and it gets their addresses.
func (s *Stream) Lend(name string, regions []Region, f func(context.Context, Port, []driver.Address) error) {
	if s.recording != nil {
		s.Fail(errRecording(name))
		return
	}
	op, addresses := s.newOp(opHost), make([]driver.Address, len(regions))
	op.name = name
	op.host = func(ctx context.Context) error { return f(ctx, Port{s}, addresses) }
	var err error
	for i := 0; i < len(regions) && err == nil; i++ {
		addresses[i], err = op.local(regions[i])
	}
	s.enqueueAs(name, op, err)
}

// Native calls f on a thread from which a library may use the device's memory.
func (p Port) Native(f func() error) error {
	if p.stream.async == nil {
		return f()
	}
	return p.stream.async.Native(func(uintptr) error { return f() })
}

// A Copying is a copy that has been started. The zero value has finished.
type Copying struct {
	mark driver.Mark
	err  error
}

// Copy starts a copy of size bytes.
func (p Port) Copy(dst, src driver.Address, size int) Copying {
	if size == 0 {
		return Copying{}
	}
	c := driver.Copy{Dst: dst, Src: src, Width: size, Rows: 1}
	if err := p.stream.queue.Copy(&c); err != nil || p.stream.async == nil || c.Settles() {
		return Copying{err: err}
	}
	mark, err := p.stream.async.Mark(false)
	return Copying{mark, err}
}

// Wait parks until the copy has finished.
func (c *Copying) Wait() error {
	if c.mark != nil {
		c.err = c.mark.Wait()
		c.mark.Release()
		c.mark = nil
	}
	return c.err
}
