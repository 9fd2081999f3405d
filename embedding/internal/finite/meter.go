package finite

import (
	"context"
	"errors"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// A Meter is a count that kernels on any stream add to, and that one stream at a time reads.
type Meter struct {
	Total acc.Buffer[pooling.NonFiniteCount]

	copied acc.Buffer[pooling.NonFiniteCount] // pinned
	warn   func(firstStep int64)
}

// NewMeter returns a meter at zero. Every reading above that calls warn.
func NewMeter(a acc.Accelerator, warn func(firstStep int64)) (*Meter, error) {
	m := &Meter{warn: warn}
	var errs [2]error
	m.Total, errs[0] = acc.Alloc[pooling.NonFiniteCount](a, 1)
	m.copied, errs[1] = acc.AllocPinned[pooling.NonFiniteCount](a, 1)
	if err := errors.Join(errs[:]...); err != nil {
		m.Free()
		return nil, err
	}
	return m, nil
}

// Read sets dst in the order of s.
func (m *Meter) Read(s stream.Stream, dst *pooling.NonFiniteCount) {
	launchCopyTotal(s, acc.Over(1), m.copied, m.Total)
	s.HostFunc(func(context.Context) error {
		if *dst = m.copied.Host()[0]; dst.FirstStep > 0 {
			m.warn(dst.FirstStep)
		}
		return nil
	})
}

// Free releases the meter, which may be nil. No reading may be under way.
func (m *Meter) Free() {
	if m != nil {
		m.Total.Free()
		m.copied.Free()
	}
}

//suri:kernel
func copyTotal(t *device.Thread, dst, src []pooling.NonFiniteCount) {
	for i := range t.Grid(len(dst)) {
		dst[i] = pooling.NonFiniteCount{Count: device.AtomicLoad(&src[i].Count), FirstStep: device.AtomicLoad(&src[i].FirstStep)}
	}
}
