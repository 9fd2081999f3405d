package backend

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

type accelerator struct {
	*engine.Device
	info acc.Info
}

// New returns an accelerator that takes over d.
func New(d driver.Device, info acc.Info) acc.Accelerator {
	a := &accelerator{engine.NewDevice(d, info.String(), info.Memory), info}
	a.Public = a
	return a
}

func (a *accelerator) Info() acc.Info { return a.info }

func (a *accelerator) NewStream(options ...stream.Option) (stream.Stream, error) {
	s, err := a.OpenStream(engine.Configure(options))
	if err != nil {
		return nil, fmt.Errorf("NewStream: %w", err)
	}
	return s, nil
}
