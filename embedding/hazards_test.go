package embedding_test

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// The governing test: tiers change speed and nothing else.
func TestTiersChangeNothing(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		met := hazards{}
		for seed := range uint64(scaled(a, 36, 3)) {
			t.Logf("seed %d", seed)
			run := randomRun(rand.New(rand.NewPCG(seed, 0)), seed, scaled(a, 14, 7))
			run.cfg.Shards = 1 + int(seed/2%3)
			plain := open(t, a, run.cfg)
			want, wantRows := run.play(t, a, plain), readAll(t, plain, run.cfg)
			require.NoError(t, plain.Close())

			// Counting by batch waits, which could hide a race, so each run is also played without.
			for _, counting := range []bool{false, true} {
				cfg, slow := run.cfg, newSlowStore(seed)
				cfg.Store = slow
				cfg.L1Rows = []int{12, 1, 30, 70, 1000}[seed%5]
				cfg.L2Rows = []int{20, 0, 1, 45, 100, 0, 1000}[seed%7]
				tiered := open(t, a, cfg)
				var m monitor = &staller{run: run, met: met, store: slow}
				if counting {
					m = &counter{t: t, tables: tiered, run: run, met: met}
				}
				requireSameBits(t, want, run.playUnder(t, a, tiered, m), "output")
				met.add(stats(t, tiered), slow)
				requireSameRows(t, wantRows, readAll(t, tiered, cfg))
				require.NoError(t, tiered.Close())
			}
		}
		t.Log(met)
		require.Len(t, met, 12)
		for hazard, n := range met {
			assert.Positive(t, n, hazard)
		}
	})
}

// hazards count how often the runs met each thing that could go wrong.
type hazards map[string]int64

// add counts those that a whole run's totals show.
func (h hazards) add(s embedding.Stats, slow *slowStore) {
	h["a line was wanted while the batch before held it"] += s.L1.Spared
	h["a batch missed a row that was in the pad of the batch before"] += s.L1.Forwarded
	h["a read was queued before the write of its row was done"] += int64(slow.chasing)
	h["a modified row left L1"] += s.L1.WriteBacks
	h["a modified row left L2"] += s.L2.WriteBacks
	h["a row was found in L2"] += s.L2.Hits
	h["a row found no line in L2"] += s.L2.Conflicts
}

// A counter reads the statistics before each Prefetch. What they gain until the next is the work of
// staging that one batch, and of handing it the pad of the batch before.
type counter struct {
	direct
	t      *testing.T
	tables *embedding.Tables
	run    run
	met    hazards
	last   embedding.L1Stats
}

func (c *counter) prefetch(i int, call func()) {
	defer call()
	now, was := stats(c.t, c.tables).L1, c.last
	if c.last = now; i == 0 {
		return
	}
	staged := c.run.steps[i-1]
	if i > 1 && staged.prefetch != afterEnd && c.run.steps[i-2].end == trained {
		c.met["a prefetch copied a modified row out of L1 beside an update"] += now.WriteBacks - was.WriteBacks
	}
	if staged.end == evaluated {
		c.met["a forward pass with no backward had a row in its pad"] += now.Conflicts - was.Conflicts
	}
	if staged.end != trained {
		c.met["a batch with no update was handed a row from the pad before"] += now.Forwarded - was.Forwarded
	}
}

// A staller holds back the end of every third batch until the batch after next has been prefetched.
// That one takes over its buffers, and is counted if it does so before their work is done.
type staller struct {
	run     run
	met     hazards
	store   *slowStore
	ended   []event.Event // by step
	largest [2]int        // the most ids in the even batches so far, and in the odd
	held    int
	release func(error)
}

func (m *staller) end(i int, s stream.Stream, call func()) {
	if i%3 == 0 {
		var gate event.Event
		gate, m.release = event.New()
		m.held = i
		s.Wait(gate)
	}
	call()
	m.ended = append(m.ended, s.Record())
}

func (m *staller) prefetch(i int, call func()) {
	m.store.watch(nil)
	call()
	m.store.watch(map[int64]bool{})
	ids := len(m.run.steps[i].ids)
	if i >= 2 && pending(m.ended[i-2]) {
		if ids > m.largest[i%2] {
			m.met["a batch replaced the buffers of one that was not done"]++
		} else {
			m.met["a batch reused the buffers of one that was not done"]++
		}
	}
	if m.largest[i%2] = max(m.largest[i%2], ids); i == m.held+2 {
		m.pause()
	}
}

func (m *staller) pause() {
	if m.release != nil {
		m.release(nil)
	}
}

func pending(e event.Event) bool {
	select {
	case <-e.Done():
		return false
	default:
		return true
	}
}

// A slowStore delays its calls at random. Between two calls of Prefetch, it counts the reads of rows
// that it has written since the first. Only Prefetch queues reads, so each of those was queued while
// its row's write was still to be done, and would be stale if it could overtake that.
type slowStore struct {
	hookedStore
	mu      sync.Mutex
	rand    *rand.Rand
	written map[int64]bool // nil unless it is counting
	chasing int
}

func newSlowStore(seed uint64) *slowStore {
	s := &slowStore{rand: rand.New(rand.NewPCG(seed, 1))}
	s.Store = store.NewMemory()
	s.get = s.delayed(func(key int64) {
		if s.written[key] {
			s.chasing++
		}
	})
	s.set = s.delayed(func(key int64) { s.written[key] = true })
	return s
}

func (s *slowStore) watch(written map[int64]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = written
}

func (s *slowStore) delayed(note func(key int64)) func([]int64) error {
	return func(keys []int64) error {
		s.mu.Lock()
		if s.written != nil {
			for _, key := range keys {
				note(key)
			}
		}
		delay := time.Duration(s.rand.IntN(4)/3) * time.Millisecond
		s.mu.Unlock()
		time.Sleep(delay) // an injected fault: nothing depends on its length
		return nil
	}
}
