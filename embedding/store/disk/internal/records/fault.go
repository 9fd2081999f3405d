package records

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"unsafe"
)

// guard calls read, and turns a fault in one of l's mapped files into an error.
func (l *Layout) guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		raised := recover()
		if fault, ok := raised.(interface{ Addr() uintptr }); ok {
			for _, s := range l.segments {
				if offset := fault.Addr() - uintptr(unsafe.Pointer(unsafe.SliceData(s.view))); offset < uintptr(len(s.view)) {
					err = s.explainFault(int64(offset))
					return
				}
			}
		}
		if raised != nil {
			panic(raised)
		}
	}()
	return read()
}

// explainFault reads the byte again by a system call, which can say what is wrong.
func (s *segment) explainFault(offset int64) error {
	if err := s.readAt(make([]byte, 1), offset); err != nil {
		return err
	}
	return fmt.Errorf("byte %d of segment %s could not be read", offset, s.shape.Name)
}

func (s *segment) readAt(dst []byte, offset int64) error {
	_, err := s.file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return Damaged("segment %s has been cut short", s.shape.Name)
	}
	return err
}
