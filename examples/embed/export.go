package main

// This file turns C's arguments into Go's. The header documents the functions.

// #include "suri_embed.h"
import "C"

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/embedding"
)

// C may not hold Go's pointers, so it gets numbers. None is used twice.
var (
	sessions   sync.Map // by C.suri_tables
	lastHandle atomic.Uint64
)

func register(se *session) C.suri_tables {
	handle := C.suri_tables(lastHandle.Add(1))
	sessions.Store(handle, se)
	return handle
}

// with calls f with the session behind a handle, which it has to itself.
func with(handle C.suri_tables, f func(*session) error) C.suri_status {
	return report(func() error {
		stored, _ := sessions.Load(handle)
		if se, ok := stored.(*session); ok {
			se.mu.Lock()
			defer se.mu.Unlock()
			if se.tables != nil {
				return f(se)
			}
		}
		return invalid("the tables %d are not open", handle)
	})
}

func arrayAt[T any](p *T, n C.int64_t) array { return array{uintptr(unsafe.Pointer(p)), int(n)} }

//export suri_open
func suri_open(handle *C.suri_tables, c *C.suri_const_config) C.suri_status {
	return report(func() error {
		switch {
		case handle == nil || c == nil || c.tables == nil || c.table_count < 1:
			return invalid("suri_open needs a place for the handle, and a config with at least one table")
		case c.pooling != C.SURI_SUM && c.pooling != C.SURI_MEAN:
			return invalid("pooling %d is not SURI_SUM or SURI_MEAN", c.pooling)
		}
		config := embedding.Config{
			Pooling: embedding.Pooling(c.pooling), Seed: uint64(c.seed), L1Rows: int(c.l1_rows), L2Rows: int(c.l2_rows),
			Optimizer: embedding.Optimizer{Method: embedding.Method(c.method), LearningRate: float32(c.learning_rate)},
		}
		if c.strict != 0 {
			config.Bounds = embedding.Fatal
		}
		for _, table := range unsafe.Slice(c.tables, c.table_count) {
			config.Tables = append(config.Tables, embedding.Table{Rows: int64(table.rows), Width: int(table.width)})
		}
		se, err := open(int(c.device), C.GoString(c.folder), config)
		if err == nil {
			*handle = register(se)
		}
		return err
	})
}

//export suri_close
func suri_close(handle C.suri_tables) C.suri_status {
	defer sessions.Delete(handle)
	return with(handle, (*session).close)
}

// step makes one of the calls of a step.
func step(handle C.suri_tables, stream C.suri_stream, enqueue func(*call) error) C.suri_status {
	return with(handle, func(se *session) error { return se.on(uintptr(stream), enqueue) })
}

//export suri_prefetch
func suri_prefetch(handle C.suri_tables, stream C.suri_stream, b *C.suri_const_batch) C.suri_status {
	return step(handle, stream, func(c *call) error {
		if b == nil || b.bag_count < 0 {
			return invalid("the batch is NULL, or its number of bags is negative")
		}
		var weights array
		if b.weights != nil {
			weights = arrayAt(b.weights, b.id_count)
		}
		return c.prefetch(arrayAt(b.ids, b.id_count), arrayAt(b.offsets, b.bag_count+1), weights)
	})
}

//export suri_forward
func suri_forward(handle C.suri_tables, stream C.suri_stream, out *C.float, count C.int64_t) C.suri_status {
	return step(handle, stream, func(c *call) error { return c.forward(arrayAt(out, count)) })
}

//export suri_weight_gradients
func suri_weight_gradients(handle C.suri_tables, stream C.suri_stream, out *C.float, ids C.int64_t, grad *C.suri_const_float, count C.int64_t) C.suri_status {
	return step(handle, stream, func(c *call) error { return c.weightGradients(arrayAt(out, ids), arrayAt(grad, count)) })
}

//export suri_backward
func suri_backward(handle C.suri_tables, stream C.suri_stream, grad *C.suri_const_float, count C.int64_t) C.suri_status {
	return step(handle, stream, func(c *call) error { return c.backward(arrayAt(grad, count)) })
}

//export suri_release
func suri_release(handle C.suri_tables, stream C.suri_stream) C.suri_status {
	return step(handle, stream, func(c *call) error { return c.tables.Release(c.stream) })
}

//export suri_set_learning_rate
func suri_set_learning_rate(handle C.suri_tables, rate C.float) C.suri_status {
	return with(handle, func(se *session) error { return se.tables.SetLearningRate(float32(rate)) })
}

//export suri_read_rows
func suri_read_rows(handle C.suri_tables, table C.int32_t, first C.int64_t, rows *C.float, count C.int64_t) C.suri_status {
	return moveRows((*embedding.Tables).ReadRows, handle, table, first, unsafe.Pointer(rows), count)
}

//export suri_write_rows
func suri_write_rows(handle C.suri_tables, table C.int32_t, first C.int64_t, rows *C.suri_const_float, count C.int64_t) C.suri_status {
	return moveRows((*embedding.Tables).WriteRows, handle, table, first, unsafe.Pointer(rows), count)
}

// A mover is ReadRows or WriteRows.
type mover func(t *embedding.Tables, ctx context.Context, table int, first int64, weights, state []float32) error

func moveRows(move mover, handle C.suri_tables, table C.int32_t, first C.int64_t, rows unsafe.Pointer, count C.int64_t) C.suri_status {
	return with(handle, func(se *session) error {
		if count < 0 || count > math.MaxInt/4 || rows == nil && count > 0 {
			return invalid("there cannot be %d numbers at %p", count, rows)
		}
		return move(se.tables, context.Background(), int(table), int64(first), unsafe.Slice((*float32)(rows), count), nil)
	})
}

//export suri_commit
func suri_commit(handle C.suri_tables) C.suri_status {
	return with(handle, (*session).commit)
}
