package stream

import (
	"github.com/suri/suri/internal/driver"
	"github.com/suri/suri/internal/engine"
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

// DefaultDepth is how many operations may wait on a stream, unless [WithDepth]
// says otherwise.
const DefaultDepth = 1 << 20

// An Option configures a new stream.
type Option func(*engine.StreamConfig)

// WithPriority sets the stream's priority. The default is [Normal].
func WithPriority(p Priority) Option {
	return func(c *engine.StreamConfig) { c.Priority = driver.Priority(p) }
}

// WithDepth sets how many operations may wait on the stream before it fails
// with [ErrQueueFull].
func WithDepth(n int) Option {
	return func(c *engine.StreamConfig) { c.Depth = n }
}

// WithName sets the name of the stream's track in a trace.
func WithName(name string) Option {
	return func(c *engine.StreamConfig) { c.Name = name }
}
