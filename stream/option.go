package stream

import (
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
)

// Priority decides whose blocks start first when streams compete, also ahead of
// the rest of a launch that is already running. A running block is never
// interrupted.
type Priority int

// The priorities, least urgent first.
const (
	Low    = Priority(driver.Low)
	Normal = Priority(driver.Normal)
	High   = Priority(driver.High)
)

// An Option configures a new stream. The zero Option changes nothing.
type Option engine.StreamOption

// WithPriority sets the stream's priority. The default is [Normal].
func WithPriority(p Priority) Option {
	return option(func(c *engine.StreamConfig) { c.Priority = driver.Priority(p) })
}

// WithDepth sets how many operations may wait on the stream before it fails
// with [ErrQueueFull]. The default is about a million.
func WithDepth(n int) Option {
	return option(func(c *engine.StreamConfig) { c.Depth = n })
}

// WithName sets the name of the stream's track in a trace.
func WithName(name string) Option {
	return option(func(c *engine.StreamConfig) { c.Name = name })
}

func option(set func(*engine.StreamConfig)) Option { return Option(engine.NewStreamOption(set)) }
