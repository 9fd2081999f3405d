//go:build cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/cuda"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/stream"
)

const onCPU = -1

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", acc.ErrArgument, fmt.Sprintf(format, args...))
}

// A session is open tables, with all that they need.
type session struct {
	mu      sync.Mutex
	acc     acc.Accelerator
	folder  *disk.Store               // optional
	tables  *embedding.Tables         // nil once closed
	streams map[uintptr]stream.Stream // by the caller's handle
}

func open(device int, folder string, config embedding.Config) (_ *session, err error) {
	se := &session{streams: make(map[uintptr]stream.Stream)}
	if device == onCPU {
		se.acc, err = cpu.Open()
	} else if err = startDriver(); err == nil {
		se.acc, err = cuda.Open(device)
	}
	if err != nil {
		return nil, err
	}
	if folder != "" {
		se.folder, err = disk.Open(folder)
		config.Store = se.folder
	} else if config.L1Rows > 0 {
		config.Store = store.NewMemory()
	}
	if err == nil {
		se.tables, err = embedding.Open(context.Background(), se.acc, config)
	}
	if err != nil {
		return nil, errors.Join(err, se.close())
	}
	return se, nil
}

func (se *session) commit() error {
	if se.folder == nil {
		return invalid("the tables have no folder to commit to")
	}
	return se.tables.Commit(context.Background(), nil)
}

func (se *session) close() (err error) {
	if se.tables != nil {
		err, se.tables = se.tables.Close(), nil
	}
	if se.folder != nil {
		err = errors.Join(err, se.folder.Close())
	}
	return errors.Join(err, se.acc.Close())
}

// stream returns the stream for a caller's handle.
func (se *session) stream(handle uintptr) (s stream.Stream, err error) {
	switch s = se.streams[handle]; {
	case s != nil:
		return s, nil
	case se.acc.Info().Backend == "cuda":
		s, err = cuda.WrapStream(se.acc, handle)
	case handle == 0:
		s, err = se.acc.NewStream()
	default:
		err = invalid("the stream is %#x, but on the CPU it must be zero", handle)
	}
	if err == nil {
		se.streams[handle] = s
	}
	return s, err
}

// errFailed marks the failure of a stream, after which the tables do no more steps.
var errFailed = errors.New("the tables have failed")

// on enqueues a call on the caller's stream, and returns when the caller may go on with that stream
// and with its arrays.
func (se *session) on(handle uintptr, enqueue func(*call) error) error {
	s, err := se.stream(handle)
	if err != nil {
		return err
	}
	c := &call{tables: se.tables, stream: s}
	defer c.free()
	refusal := enqueue(c)
	switch err := s.Flush(context.Background()); {
	case err == nil:
		return refusal
	case errors.Is(err, embedding.ErrBounds):
		return errors.Join(err, se.recover())
	default:
		return fmt.Errorf("%w: %w", errFailed, err)
	}
}

// recover goes back to the step before a batch that was refused, and forgets the streams that it failed.
func (se *session) recover() error {
	if err := se.tables.Recover(context.Background()); err != nil {
		return fmt.Errorf("%w: %w", errFailed, err)
	}
	for _, s := range se.streams {
		_ = s.Close() // which leaves the caller's own stream as it is
	}
	clear(se.streams)
	return nil
}
