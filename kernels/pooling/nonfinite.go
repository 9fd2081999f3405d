package pooling

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/stream"
)

// A NonFiniteCount counts the updates that left a NaN or an infinity in a row's weights or state.
// Kernels change its fields atomically.
type NonFiniteCount struct {
	Count     int64 // a row counts once in each step
	FirstStep int64 // the Number of the first such step, or 0
}

// An alarm counts rows that are not finite. Several threads may find the same one.
type alarm struct {
	total []NonFiniteCount
	marks []int64 // for each group, the last step in which it was counted
}

// arm returns the alarm for an update of g.
func (u *Updater) arm(s stream.Stream, g Groups) alarmBuffers {
	if n := g.Order.Len(); g.NonFinite.Len() > 0 && u.marks.Len() < n {
		scratch.Grow(s, &u.marks, n)
		acc.Fill(s, u.marks, 0)
	}
	return alarmBuffers{total: g.NonFinite, marks: u.marks}
}

func (a alarm) raise(row group, step Step) {
	if len(a.total) > 0 && device.AtomicSwap(&a.marks[row.index], step.Number) != step.Number {
		device.AtomicAdd(&a.total[0].Count, 1)
		device.AtomicCompareAndSwap(&a.total[0].FirstStep, 0, step.Number)
	}
}

// The least magnitudes that are not finite in each type of weight.
const (
	infinity     = 0x7f800000
	halfOverflow = 0x477ff000 // 65520
)

// magnitude returns a number that orders floats by their size, with NaN above infinity.
func magnitude(x float32) int32 { return device.BitCast[int32](x) & 0x7fffffff }
