package launch

import (
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/stream"
)

// A counter launches the shortest kernel, and checks that every launch ran.
type counter struct {
	env      *harness.Env
	total    acc.Buffer[int64]
	launched int64
}

func newCounter(env *harness.Env) *counter {
	return &counter{env: env, total: harness.Alloc[int64](env, 1)}
}

func (c *counter) launch(s stream.Stream) {
	launchCount(s, acc.Blocks(1).Threads(32), c.total)
	c.launched++
}

func (c *counter) check() error { return harness.Holds(c.env, c.total, []int64{c.launched}) }

// A load is a launch that keeps the whole accelerator busy.
type load struct {
	env   *harness.Env
	last  acc.Buffer[uint32]
	items int
}

// newLoad returns a load that takes about the given time, or very little in a quick run.
func newLoad(env *harness.Env, length time.Duration) *load {
	l := &load{env: env, last: harness.Alloc[uint32](env, 1), items: 1 << 8}
	if env.Quick {
		return l
	}
	run := env.Timed(func() { l.launch(env.Stream) })
	harness.Must(run()) // loads the kernel
	for ; ; l.items *= 2 {
		if took := harness.Must(run()); took >= length/8 {
			l.items = int(float64(l.items) * float64(length) / float64(took))
			return l
		}
	}
}

func (l *load) launch(s stream.Stream) { launchChurn(s, acc.Over(l.items), l.last, l.items) }

func (l *load) check() error {
	return harness.Holds(l.env, l.last, []uint32{scramble(uint32(l.items-1) | 1)})
}

// newStream returns a stream that is closed after the workload.
func newStream(env *harness.Env, priority stream.Priority) stream.Stream {
	return harness.Closing(env, harness.Must(env.Acc.NewStream(stream.WithPriority(priority))))
}

// samples collects one figure from each run.
type samples []float64

func (s *samples) add(x float64) { *s = append(*s, x) }

func (s samples) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

func percent(part, whole time.Duration) float64 { return 100 * float64(part) / float64(whole) }
