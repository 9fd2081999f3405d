package input

//go:generate go tool surigen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/stream"
)

// ErrBounds is wrapped by the error that reports a bad id or offset.
var ErrBounds = errors.New("batch is out of bounds")

// A Mode says what becomes of bad ids and offsets. Package embedding documents them.
type Mode int

// The modes.
const (
	Warn Mode = iota
	Fatal
	Ignore
	Unchecked
)

// A Feature is a run of bags whose ids are rows of one table.
type Feature struct {
	FirstBag       int
	FirstKey, Rows int64
	Table          int32
	Hashed         bool // every id but -1 is allowed
	Mean           bool // each factor is divided by the length of its bag
}

// Raw is a batch as the caller gave it, of consistent lengths.
type Raw struct {
	IDs      acc.Buffer[int64]
	Offsets  acc.Buffer[int32]   // if empty, each id is a bag
	Weights  acc.Buffer[float32] // optional
	Features []Feature
}

// Bags are checked bags of keys. An id of a hashed table is too long for a key, which keeps only its
// low 63 bits. So if there is such a table, each key has a tag: twice the index of its table, plus
// the top bit of the id. The tag of a position to skip is -1.
type Bags struct {
	Keys    acc.Buffer[int64]
	Tags    acc.Buffer[int32]
	Offsets acc.Buffer[int32]   // if empty, each key is a bag
	Factors acc.Buffer[float32] // optional
}

// A Batch is a private copy of a caller's batch. Its zero value is ready, and it may be reused.
type Batch struct {
	Bags
	Verdict event.Event // under Fatal, fails if this batch or an earlier one was bad; else nil

	memory   Bags
	features scratch.Mirror[Feature]
}

// Free releases the batch's memory.
func (b *Batch) Free() {
	b.memory.Free()
	b.features.Free()
	*b = Batch{}
}

// Free releases the buffers and leaves them empty.
func (b *Bags) Free() {
	scratch.Free(&b.Keys)
	scratch.Free(&b.Tags, &b.Offsets)
	scratch.Free(&b.Factors)
}

// Resize returns the part of b that has the lengths of like, having grown b if need be.
func (b *Bags) Resize(s stream.Stream, like Bags) Bags {
	return Bags{
		Keys:    scratch.Grow(s, &b.Keys, like.Keys.Len()),
		Tags:    scratch.Grow(s, &b.Tags, like.Tags.Len()),
		Offsets: scratch.Grow(s, &b.Offsets, like.Offsets.Len()),
		Factors: scratch.Grow(s, &b.Factors, like.Factors.Len()),
	}
}

// Config describes a Checker.
type Config struct {
	Accelerator acc.Accelerator
	Mode        Mode
	Mean        bool  // a feature has Mean
	Tagged      bool  // a table is hashed
	Pruned      int64 // the key of a position to skip
}

// A Checker checks batches. Each must be ordered after the one before, and under Fatal after the
// verdict on the one before that.
type Checker struct {
	cfg     Config
	status  acc.Buffer[Status]
	reports acc.Buffer[report] // pinned, and used in turn
	watch   stream.Stream      // reads the reports, off the caller's path
	batches int64

	reading atomic.Bool // under Warn, a report is on its way
	logged  atomic.Bool
	passed  atomic.Int64
	refusal atomic.Pointer[error]
}

// NewChecker returns a Checker that has been started.
func NewChecker(cfg Config) (*Checker, error) {
	c := &Checker{cfg: cfg}
	var errs [2]error
	c.status, errs[0] = acc.Alloc[Status](cfg.Accelerator, 1)
	c.reports, errs[1] = acc.AllocPinned[report](cfg.Accelerator, 2)
	err := errors.Join(errs[:]...)
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		c.Stop()
		c.Free()
		return nil, err
	}
	return c, nil
}

// Start makes the checker's stream, and forgets a refusal.
func (c *Checker) Start() (err error) {
	c.watch, err = c.cfg.Accelerator.NewStream(stream.WithPriority(stream.High), stream.WithName("bounds"))
	if err != nil {
		return err
	}
	c.refusal.Store(nil)
	c.reading.Store(false)
	launchResetStatus(c.watch, acc.Over(1), c.status)
	return c.watch.Sync(context.Background())
}

// Stop waits for the checker's stream and releases it.
func (c *Checker) Stop() {
	if c.watch != nil {
		_ = c.watch.Close() // a verdict has already carried its error
		c.watch = nil
	}
}

// Free releases the checker's memory.
func (c *Checker) Free() {
	c.status.Free()
	c.reports.Free()
}

// Check sets b to a checked copy of raw, in the order of s.
func (c *Checker) Check(s stream.Stream, b *Batch, raw Raw) {
	c.batches++
	like := Bags{Keys: raw.IDs, Offsets: raw.Offsets, Factors: raw.Weights}
	b.Bags = b.memory.Resize(s, like)
	if c.cfg.Tagged {
		b.Tags = scratch.Grow(s, &b.memory.Tags, raw.IDs.Len())
	}
	args := batchBuffers{
		ids: raw.IDs, rawOffsets: raw.Offsets, keys: b.Keys, tags: b.Tags, offsets: b.Offsets,
		features: b.features.Set(s, raw.Features), status: c.status, number: c.batches, pruned: c.cfg.Pruned,
	}
	if c.cfg.Mode == Unchecked {
		acc.Copy(s, b.Offsets, raw.Offsets)
	} else if raw.Offsets.Len() > 0 {
		launchCheckOffsets(s, acc.Over(raw.Offsets.Len()), args)
		launchRepairOffsets(s, acc.Over(1), args)
	}
	launchLinearize(s, acc.Over(raw.IDs.Len()), args)
	b.Verdict = c.judge(s, args)

	if bags := b.Offsets.Len() - 1; c.cfg.Mean && bags >= 0 {
		b.Factors = scratch.Grow(s, &b.memory.Factors, raw.IDs.Len())
		grid := acc.Over(bags * acc.Tune(c.cfg.Accelerator, 1, bagTeam)).Cost(raw.IDs.Len()/max(bags, 1) + 1)
		if !slices.ContainsFunc(raw.Features, func(f Feature) bool { return !f.Mean }) {
			args.features = acc.Buffer[Feature]{}
		}
		launchMeanFactors(s, grid, b.Factors, raw.Weights, b.Offsets, args.features)
	} else if raw.Weights.Len() > 0 {
		acc.Copy(s, b.Factors, raw.Weights)
	}
}

// judge records the first fault, and has it logged or turned into a verdict.
func (c *Checker) judge(s stream.Stream, args batchBuffers) event.Event {
	mode := c.cfg.Mode
	if mode != Fatal && (mode != Warn || c.logged.Load()) {
		return nil
	}
	turn, threads := int(c.batches%2), 1
	if mode == Fatal {
		threads += args.keys.Len() / 16
	} else if !WorthReporting(c.batches) || c.reading.Swap(true) {
		launchJudge(s, acc.Over(1), args, acc.Buffer[report]{}, false)
		return nil // a later batch, or Status, will report it
	}
	to, number := c.reports.Slice(turn, turn+1), c.batches
	launchJudge(s, acc.Over(threads), args, to, mode == Fatal)
	c.watch.Wait(s.Record())
	c.watch.HostFunc(func(context.Context) error {
		first := to.Host()[0]
		c.reading.Store(false)
		if mode == Fatal && first.batch != 0 {
			err := first.err()
			c.refusal.Store(&err)
			return err
		}
		c.passed.Store(number)
		c.log(first)
		return nil
	})
	if mode == Warn {
		return nil
	}
	return c.watch.Record()
}

// WorthReporting picks the batches after which the host looks for something to warn of: a few early
// ones, and then so few that it costs nothing.
func WorthReporting(batch int64) bool { return batch&(batch-1) == 0 || batch%64 == 0 }

func (c *Checker) log(first report) {
	if c.cfg.Mode == Warn && first.batch != 0 && !c.logged.Swap(true) {
		slog.Warn("embedding: repaired a batch; later repairs are only counted", "cause", first.err())
	}
}

// Batches returns the number of batches checked, which is also the number of the last.
func (c *Checker) Batches() int64 { return c.batches }

// Passed returns the number of the last batch whose verdict is known to be good.
func (c *Checker) Passed() int64 { return c.passed.Load() }

// IsRefusal reports whether err comes from one of this checker's verdicts.
func (c *Checker) IsRefusal(err error) bool {
	refusal := c.refusal.Load()
	return refusal != nil && errors.Is(err, *refusal)
}

// Status sets dst in the order of s, and logs a repair that has not been logged.
func (c *Checker) Status(s stream.Stream, dst *Status) {
	acc.Download(s, unsafe.Slice(dst, 1), c.status)
	s.HostFunc(func(context.Context) error {
		c.log(dst.first)
		return nil
	})
}

func (r report) err() error {
	if r.offset {
		return fmt.Errorf("embedding: %w: offset %d is %d, but offsets must rise from 0 to the number of ids, %d",
			ErrBounds, r.position, r.value, r.limit)
	}
	return fmt.Errorf("embedding: %w: the id at position %d is %d, but the table of feature %d has %d rows",
		ErrBounds, r.position, r.value, r.feature, r.limit)
}
