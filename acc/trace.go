package acc

import (
	"io"

	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/trace"
)

// Trace writes a timeline of the accelerators' work to w, as JSON that
// https://ui.perfetto.dev opens: a track for each stream, a slice for each
// kernel, copy and host function, and an arrow for each wait between streams.
// An accelerator is in one trace at a time, the latest.
//
// Calling stop ends the file and returns the first error in writing it. Work
// that has not finished by then is left out, so call Sync first.
func Trace(w io.Writer, accelerators ...Accelerator) (stop func() error) {
	writer := trace.NewWriter(w)
	stops := make([]func(), len(accelerators))
	for i, a := range accelerators {
		stops[i] = engine.DeviceOf(a).StartTrace(writer)
	}
	return func() error {
		for _, stop := range stops {
			stop()
		}
		return writer.Close()
	}
}
