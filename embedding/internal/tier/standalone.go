package tier

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Standalone is the lower tiers with nothing above them. It has one class, and takes keys in any
// order, and repeated.
type Standalone struct {
	lower
	grouper        grouper
	groups         Groups
	slots, sources acc.Buffer[int64]
}

// NewStandalone returns a Standalone that has been started.
func NewStandalone(cfg Config) (*Standalone, error) {
	a := &Standalone{grouper: grouper{order: newOrder(cfg.Rows, true)}}
	if err := a.open(cfg); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Get copies the row of each key to its position in rows, in the order of s.
func (a *Standalone) Get(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32]) {
	t, dst := a.begin(s, keys, count), cache.Rows{Lines: rows, Stride: a.cfg.widest()}
	sources := scratch.Grow(a.s, &a.sources, keys.Len())
	launchFindRepeats(a.s, acc.Over(keys.Len()), sources, t.slots, a.groups.Inverse)
	a.exchange(a.levels[0], dst, t, transfer{}, backing.ForVictims)
	cache.Copy(a.s, dst, acc.Buffer[int64]{}, dst, sources, acc.Buffer[int32]{})
	s.Wait(a.s.Record())
}

// Set takes a copy of the row of each key, in the order of s. The last row of a key wins.
func (a *Standalone) Set(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32]) {
	t := a.begin(s, keys, count)
	s.Wait(a.exchange(a.levels[0], cache.Rows{Lines: rows, Stride: a.cfg.widest()}, transfer{}, t, backing.ForPads))
}

// begin returns the distinct keys, each with its last position.
func (a *Standalone) begin(s stream.Stream, keys acc.Buffer[int64], count acc.Buffer[int32]) transfer {
	g := &a.groups
	a.s.Wait(s.Record())
	a.grouper.group(a.s, g, Keys{Keys: keys}, count)
	slots := scratch.Grow(a.s, &a.slots, g.Keys.Keys.Len())
	launchFindLast(a.s, acc.Over(slots.Len()), slots, g.Keys.Keys, g.Offsets, g.Order)
	return transfer{g.Keys, slots, g.Count}
}

// Hold is that of [Memory].
func (a *Standalone) Hold(gate event.Event) *Keeper { return a.holdCaches(gate, nil) }

// Stats sets total to the counters by the time the event completes.
func (a *Standalone) Stats(total *Totals) event.Event {
	total.Classes = make([]ClassTotals, 1)
	return a.stats(total)
}

// Close waits for the streams and releases everything.
func (a *Standalone) Close() {
	a.stop()
	a.free()
	a.grouper.free()
	a.groups.free()
	scratch.Free(&a.slots, &a.sources)
}

// findLast gives each group its last position, or -1 if it has no key.
//
//suri:kernel
func findLast(t *device.Thread, last, keys []int64, offsets, order []int32) {
	for g := range t.Grid(len(keys)) {
		last[g] = -1
		if keys[g] >= 0 {
			last[g] = int64(order[offsets[g+1]-1])
		}
	}
}

// findRepeats gives each position the last position of its key, or -1 if it is that itself.
//
//suri:kernel
func findRepeats(t *device.Thread, sources, last []int64, inverse []int32) {
	for i := range t.Grid(len(sources)) {
		if sources[i] = last[inverse[i]]; sources[i] == int64(i) {
			sources[i] = -1
		}
	}
}
