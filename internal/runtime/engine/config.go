package engine

import "github.com/suri/suri/internal/runtime/driver"

// defaultDepth is how many operations may wait on a stream, unless an option says otherwise.
const defaultDepth = 1 << 20

// StreamConfig is what the options of package stream set.
type StreamConfig struct {
	Name     string
	Priority driver.Priority
	Depth    int
}

// Configure returns the default configuration as options change it.
func Configure[O ~struct{ set func(*StreamConfig) }](options []O) StreamConfig {
	config := StreamConfig{Depth: defaultDepth}
	for _, option := range options {
		if set := StreamOption(option).set; set != nil {
			set(&config)
		}
	}
	return config
}

// A StreamOption underlies stream.Option, and keeps StreamConfig out of the user's reach.
type StreamOption struct{ set func(*StreamConfig) }

// NewStreamOption returns an option that calls set.
func NewStreamOption(set func(*StreamConfig)) StreamOption { return StreamOption{set} }
