package trace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"sync"
	"time"
)

// A Track is one row of the timeline, in a group of rows.
type Track struct {
	Group, ID       int64
	GroupName, Name string
}

// A Slice is a named stretch of time on a track.
type Slice struct {
	Track          Track
	Category, Name string
	Start, End     time.Time
	Bytes          int // moved, if any
}

// A Writer streams a timeline. It is safe for concurrent use.
type Writer struct {
	start time.Time

	mu      sync.Mutex
	out     *bufio.Writer // nil once closed
	err     error
	records int
	arrows  int
	ends    map[Track]time.Duration // of each track's last slice
}

// record is one entry of the format. Times are in microseconds.
type record struct {
	Phase    string         `json:"ph"`
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Group    int64          `json:"pid"`
	Track    int64          `json:"tid"`
	Time     float64        `json:"ts"`
	Duration float64        `json:"dur,omitempty"`
	ID       int            `json:"id,omitempty"`
	Binding  string         `json:"bp,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// NewWriter starts a timeline whose time zero is now.
func NewWriter(w io.Writer) *Writer {
	t := &Writer{start: time.Now(), out: bufio.NewWriter(w), ends: make(map[Track]time.Duration)}
	_, t.err = t.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	return t
}

// Slice adds s, which follows the earlier slices of its track.
func (t *Writer) Slice(s Slice) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, known := t.ends[s.Track]
	if !known {
		t.write(s.Track, record{Phase: "M", Name: "process_name", Args: map[string]any{"name": s.Track.GroupName}})
		t.write(s.Track, record{Phase: "M", Name: "thread_name", Args: map[string]any{"name": s.Track.Name}})
	}
	// Viewers drop slices that overlap, as the host's and a device's clocks can
	// make them.
	from := max(s.Start.Sub(t.start), last)
	to := max(s.End.Sub(t.start), from+minSlice)
	t.ends[s.Track] = to + time.Nanosecond // clear of rounding
	r := record{Phase: "X", Name: s.Name, Category: s.Category, Time: micros(from), Duration: micros(to - from)}
	if s.Bytes > 0 {
		r.Args = map[string]any{"bytes": s.Bytes}
	}
	t.write(s.Track, r)
}

// minSlice gives an instant enough width for an arrow to attach to.
const minSlice = 100 * time.Nanosecond

// Arrow joins the slice that starts at a time on one track to the last slice
// of another.
func (t *Writer) Arrow(from Track, at time.Time, to Track) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arrows++
	arrow := record{Name: "wait", Category: "wait", ID: t.arrows}
	end := t.ends[to] - minSlice/2
	arrow.Phase, arrow.Time = "s", micros(min(at.Sub(t.start)+minSlice/2, end))
	t.write(from, arrow)
	arrow.Phase, arrow.Time, arrow.Binding = "f", micros(end), "e"
	t.write(to, arrow)
}

func (t *Writer) write(track Track, r record) {
	if t.out == nil || t.err != nil {
		return
	}
	r.Group, r.Track = track.Group, track.ID
	if t.records++; t.records > 1 {
		_ = t.out.WriteByte(',') // errors stick to a bufio.Writer
	}
	t.err = json.NewEncoder(t.out).Encode(r)
}

// Close ends the timeline, and returns the first error in writing it. Later
// calls of any method write nothing.
func (t *Writer) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.out != nil {
		_, _ = t.out.WriteString("]}\n")
		t.err, t.out = cmp.Or(t.err, t.out.Flush()), nil
	}
	return t.err
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
