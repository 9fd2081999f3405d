package acc

import (
	"fmt"

	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// A Graph is a sequence of launches, fills and copies, recorded once and
// replayed as one operation. On CUDA that costs a fraction of enqueuing them.
//
// Grids, scalar arguments and the places of buffers and slices are fixed by the
// recording; their contents are read at each replay. The graph keeps its
// buffers alive until it is freed itself.
type Graph struct{ graph engine.Graph }

// NewGraph returns the work that record enqueues on the stream it is given,
// where nothing runs. That stream takes no host functions, events or waits, and
// ends when record returns. NewGraph returns the error that failed it, if any.
func NewGraph(a Accelerator, record func(s stream.Stream)) (*Graph, error) {
	g, err := engine.DeviceOf(a).NewGraph(func(s *engine.Stream) { record(s) })
	if err != nil {
		return nil, fmt.Errorf("acc.NewGraph: %w", err)
	}
	return &Graph{g}, nil
}

// Launch enqueues a replay on any stream of the graph's accelerator.
func (g *Graph) Launch(s stream.Stream) { g.graph.Launch("acc.Graph.Launch", engine.StreamOf(s)) }

// Free releases the graph once its queued replays are done. It is as optional
// as [Buffer.Free].
func (g *Graph) Free() { g.graph.Free() }
