package engine

import (
	"cmp"
	"reflect"
	"runtime"
	"strings"
	"time"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/trace"
)

// StartTrace sends the operations that start from now on to w, in place of any
// earlier writer, until stop is called.
func (d *Device) StartTrace(w *trace.Writer) (stop func()) {
	d.tracer.Store(w)
	return func() { d.tracer.CompareAndSwap(w, nil) }
}

// A span is the time that a traced operation takes. Its methods do nothing on nil.
type span struct {
	writer       *trace.Writer
	onDevice     bool
	began, ended instant
}

// An instant is read from the device's clock if it has a mark, or else the host's.
type instant struct {
	mark driver.Mark
	at   time.Time
}

func (s *Stream) beginSpan(op *Op) *span {
	w := s.device.tracer.Load()
	switch {
	case w == nil || op.kind == opCommit || op.kind == opFence && op.event == nil:
		return nil
	case op.kind == opFence:
		return &span{writer: w} // the fence's own mark times it
	}
	sp := &span{writer: w, onDevice: s.async != nil && op.kind != opHost}
	sp.began = sp.now(s)
	return sp
}

func (sp *span) now(s *Stream) instant {
	now := instant{at: time.Now()}
	if sp.onDevice {
		now.mark, _ = s.async.Mark(true) // the next fence reports a lost device
	}
	return now
}

func (sp *span) end(s *Stream) {
	if sp != nil {
		sp.ended = sp.now(s)
	}
}

// resolve returns the time of i, and releases its mark.
func (i instant) resolve(s *Stream) time.Time {
	if i.mark == nil {
		return i.at
	}
	defer i.mark.Release()
	s.fail(i.mark.Wait())
	return i.mark.Time()
}

// timeOf returns when a mark was reached, or the present if there is none.
func timeOf(mark driver.Mark) time.Time {
	if mark == nil {
		return time.Now()
	}
	return mark.Time()
}

// emit writes a retiring operation to the trace. For a fence, at is its time.
func (sp *span) emit(op *Op, at time.Time) {
	if sp == nil {
		return
	}
	slice := trace.Slice{Track: op.stream.track(), Start: at, End: at}
	slice.Category, slice.Name = op.describe()
	if op.kind != opFence {
		slice.Start, slice.End = sp.began.resolve(op.stream), sp.ended.resolve(op.stream)
	}
	slice.Bytes = op.copy.Width * max(1, op.copy.Rows)
	sp.writer.Slice(slice)

	if op.kind != opWait || !op.event.Completed() || op.event.Time().IsZero() {
		return
	}
	if origin, ok := op.event.Origin.(*Stream); ok && origin.device.tracer.Load() == sp.writer {
		sp.writer.Arrow(origin.track(), op.event.Time(), slice.Track)
	}
}

func (s *Stream) track() trace.Track {
	return trace.Track{Group: s.device.id, GroupName: s.device.name, ID: s.id, Name: s.config.Name}
}

func (op *Op) describe() (category, name string) {
	switch op.kind {
	case opLaunch:
		return "kernel", op.launch.Kernel.Name
	case opCopy:
		switch {
		case op.copy.Src.Space != driver.Global && op.copy.Dst.Space == driver.Global:
			return "copy", "upload"
		case op.copy.Src.Space == driver.Global && op.copy.Dst.Space != driver.Global:
			return "copy", "download"
		}
		return "copy", "copy"
	case opFill:
		return "copy", "fill"
	case opReplay:
		return "graph", "graph"
	case opNative:
		return "native", funcName(op.native)
	case opHost:
		return "host", cmp.Or(op.name, funcName(op.host))
	case opWait:
		return "wait", "wait"
	default:
		return "event", "record"
	}
}

// funcName returns the name of f without the folders of its package.
func funcName(f any) string {
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	return strings.TrimSuffix(name[strings.LastIndexByte(name, '/')+1:], "-fm")
}
