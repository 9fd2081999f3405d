package embedding

import (
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/finite"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// A shard holds every Shards-th row, and pools and updates them where they are. On the tables' own
// accelerator it computes on the caller's stream. On another it has a stream of its own, and its
// inputs and results are copied.
type shard struct {
	index  int
	name   string
	a      acc.Accelerator
	remote bool
	stream stream.Stream // only if remote
	memory tier.Memory
	parts  [2]part // of the tables' flights

	tables        scratch.Mirror[pooling.Table]
	updater       pooling.Updater
	spoiled       *finite.Meter       // rows that an update left not finite
	result, given acc.Buffer[float32] // if remote: its output, and its copy of a gradient
	refused       acc.Buffer[int64]   // if remote: its copy of the screen's last step
}

// A part is a shard's share of a batch.
type part struct {
	tier.Batch
	keys     tier.Keys
	bags     pooling.Bags
	copied   input.Bags // if the shard is remote
	features scratch.Mirror[pooling.Feature]

	trained  acc.Buffer[int32] // the number of groups that were updated; empty before Backward
	admitted acc.Buffer[int32] // memory for that, under a screen
}

func (t *Tables) newShard(index int) (*shard, error) {
	sh := &shard{index: index, a: t.cfg.Accelerators[index%len(t.cfg.Accelerators)]}
	sh.name, sh.remote = fmt.Sprintf("shard %d ", index), sh.a != t.a
	cfg := t.plan(index)
	cfg.Accelerator, cfg.Name = sh.a, sh.name
	var err error
	if t.cached() {
		sh.memory, err = tier.NewCached(cfg)
	} else if sh.memory, err = tier.NewResident(cfg); errors.Is(err, acc.ErrOutOfMemory) {
		err = fmt.Errorf("%w; with L1Rows and a Store, the tables need not fit on the device", err)
	}
	if err != nil {
		return nil, err
	}
	if sh.spoiled, err = finite.NewMeter(sh.a, t.warnOfSpoiledRows); err == nil {
		err = sh.start()
	}
	if err != nil {
		sh.stop()
		sh.free()
		return nil, err
	}
	return sh, nil
}

func (sh *shard) free() {
	sh.memory.Free()
	sh.spoiled.Free()
}

func (sh *shard) start() (err error) {
	if sh.remote {
		sh.stream, err = sh.a.NewStream(stream.WithName(sh.name + "compute"))
	}
	return err
}

func (sh *shard) stop() {
	if sh.stream != nil {
		_ = sh.stream.Close() // its memory's streams have the same error
		sh.stream = nil
	}
	sh.memory.Stop()
	for i := range sh.parts {
		p := &sh.parts[i]
		p.Free()
		p.copied.Free()
		p.features.Free()
		scratch.Free(&p.admitted)
	}
	sh.tables.Free()
	sh.updater.Free()
	scratch.Free(&sh.result, &sh.given)
	scratch.Free(&sh.refused)
}

// on returns the stream that computes for a caller's stream s.
func (sh *shard) on(s stream.Stream) stream.Stream {
	if sh.remote {
		return sh.stream
	}
	return s
}

// receive takes the shard's bags from s.
func (sh *shard) receive(s stream.Stream, p *part, in input.Bags, places []pooling.Feature, maxWidth int) {
	own := sh.on(s)
	if sh.remote {
		there := p.copied.Resize(own, in)
		transfer(own, there.Keys, s, in.Keys)
		transfer(own, there.Tags, s, in.Tags)
		transfer(own, there.Offsets, s, in.Offsets)
		transfer(own, there.Factors, s, in.Factors)
		in = there
	}
	p.keys, p.trained = tier.Keys{Keys: in.Keys, Tags: in.Tags}, acc.Buffer[int32]{}
	p.bags = pooling.Bags{Weights: in.Factors, Offsets: in.Offsets, Features: p.features.Set(own, places), MaxWidth: maxWidth}
}

// after returns an event that follows e, which is of the caller's stream, and the shard's own work.
func (sh *shard) after(e event.Event) event.Event {
	if !sh.remote {
		return e
	}
	sh.stream.Wait(e)
	return sh.stream.Record()
}

func (p *part) rows(precision Precision) pooling.Rows {
	return pooling.Rows{Lines: p.Rows.Lines, Pad: p.Rows.Pad, Stride: p.Rows.Stride, Unit: p.Rows.Unit, Precision: precision}
}

// gradient returns the shard's view of a gradient that is ready on s.
func (sh *shard) gradient(s stream.Stream, grad acc.Buffer[float32]) acc.Buffer[float32] {
	if !sh.remote {
		return grad
	}
	there := scratch.Grow(sh.stream, &sh.given, grad.Len())
	transfer(sh.stream, there, s, grad)
	return there
}

// An update is what all shards need for one Backward.
type update struct {
	pooling.Step
	grad      acc.Buffer[float32]
	tables    []pooling.Table
	precision Precision
	shards    int
	screen    *finite.Screen // optional
	stamp     tier.Stamp     // zero if no table is tracked
}

// update applies the optimizer to the rows of a part.
func (sh *shard) update(s stream.Stream, p *part, u update) {
	grad, own, g := sh.gradient(s, u.grad), sh.on(s), &p.Groups
	wait(own, p.Grouped)
	if p.trained = g.Count; u.screen != nil {
		refused := u.screen.Last
		if sh.remote {
			refused = scratch.Grow(own, &sh.refused, 1)
			transfer(own, refused, s, u.screen.Last)
		}
		p.trained = scratch.Grow(own, &p.admitted, 1)
		u.screen.Admit(own, p.trained, g.Count, refused, u.Number)
	}
	groups := pooling.Groups{
		Count: p.trained, Slots: g.Slots, Offsets: g.Offsets, Order: g.Order, Inverse: g.Inverse,
		Keys: g.Keys.Keys, KeyStep: int64(u.shards), FirstKey: int64(sh.index),
		Tables: sh.tables.Set(own, u.tables), Owners: g.Keys.Tags, NonFinite: sh.spoiled.Total,
	}
	sh.updater.Update(own, p.rows(u.precision), p.bags, groups, grad, u.Step)
	if u.stamp != (tier.Stamp{}) {
		p.Stamp(own, p.trained, u.stamp)
	}
}

// transfer copies between two accelerators, in the order of a stream of each.
func transfer[T any](to stream.Stream, dst acc.Buffer[T], from stream.Stream, src acc.Buffer[T]) {
	if src.Len() == 0 {
		return
	}
	carrier, other := to, from
	if acc.Of(to).Info().Backend == "cpu" {
		carrier, other = from, to
	}
	carrier.Wait(other.Record())
	acc.Transfer(carrier, dst, src)
	other.Wait(carrier.Record())
}

// wait is s.Wait for an event that may be nil.
func wait(s stream.Stream, e event.Event) {
	if e != nil {
		s.Wait(e)
	}
}
