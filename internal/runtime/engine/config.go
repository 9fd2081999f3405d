package engine

import "github.com/suri/suri/internal/runtime/driver"

// DefaultDepth is how many operations may wait on a stream, unless an option says otherwise.
const DefaultDepth = 1 << 20

// StreamConfig is what the options of package stream set.
type StreamConfig struct {
	Name     string
	Priority driver.Priority
	Depth    int
}

// A StreamOption underlies stream.Option, and keeps StreamConfig out of the user's reach.
type StreamOption struct{ set func(*StreamConfig) }

// NewStreamOption returns an option that calls set.
func NewStreamOption(set func(*StreamConfig)) StreamOption { return StreamOption{set} }

// Apply changes c as the option says.
func (o StreamOption) Apply(c *StreamConfig) {
	if o.set != nil {
		o.set(c)
	}
}
