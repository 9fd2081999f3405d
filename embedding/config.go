package embedding

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/kernels/pooling"
)

// Config describes a set of tables and where they live. Only Tables is required.
type Config struct {
	Tables    []Table
	Features  []int   // the table that each feature reads; if nil, feature i reads table i
	Pooling   Pooling // of the tables that have none of their own
	Precision Precision
	Optimizer Optimizer
	Bounds    Bounds
	NonFinite NonFinite
	Seed      uint64 // of initial weights and of stochastic rounding

	// L1Rows is the size of the cache in device memory, and L2Rows that of the cache in pinned
	// host memory, each a total over all tables and shards. With no L1, the tables live wholly in
	// device memory. Rows of different lengths share the caches out by the number of their features.
	L1Rows, L2Rows int

	// Store holds what the caches do not, and the commits. Tables wholly in device memory need
	// one only to commit. The caller closes it, after the tables.
	Store store.Store

	// CommitMemory is about the most bytes of rows that [Tables.StartCommit] keeps in host memory on their
	// way to the store, by default 4 GiB. Beyond it, training waits for the store.
	CommitMemory int64

	// Shards is the number of parts that the rows are dealt out to, each with caches and streams
	// of its own. Shard i lives on Accelerators[i%len(Accelerators)], or with none on the tables'
	// own. The default is a shard for each accelerator.
	Shards       int
	Accelerators []acc.Accelerator

	// Ranks, if not nil, deals the rows out to the ranks of a communicator, each of which is one shard
	// and brings its own batches. The caches and the Store, a [store.Database], are then this rank's own.
	// Results are those of one process with one shard, whose batch has the ranks' samples end to end.
	// [Tables] says which calls are collective. The caller closes it, after the tables.
	Ranks *comm.Comm `json:"-"`

	// OpenStore opens for writing the Store that another rank had. Open needs it, and closes what it
	// returns, if more ranks made the last commit than there are now.
	OpenStore func(ctx context.Context, rank int) (store.Store, error) `json:"-"`
}

// A Table has a row of weights for each id from 0 to Rows-1, or for any id if it is Hashed. With
// tiers, a row costs nothing until it is used, so Rows may be vast.
type Table struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Rows  int64 `json:"rows"`
	Width int   `json:"width"`
	Init  Init  `json:"init"`

	// Hashed gives the table a row for every int64 but -1, and leaves Rows at zero. No two ids share a
	// row. It needs an L1, and implies Tracked.
	Hashed bool `json:"hashed,omitzero"`

	// Tracked has each row remember when it was last written, in at most 16 more bytes, for
	// [Tables.Expire] and for exporting changes. A store must then be a [store.Database].
	// A table that has been committed so stays so.
	Tracked bool `json:"tracked,omitzero"`

	// ZeroUnseen has [Tables.Lookup] and a [Reader] give zeros for a row that does not exist, in
	// place of its initial weights. Training still starts from those. It implies Tracked.
	ZeroUnseen bool `json:"zero_unseen,omitzero"`

	Pooling      *Pooling `json:"pooling,omitzero"`       // Sum or Mean; if nil, that of the Config
	LearningRate float32  `json:"learning_rate,omitzero"` // if zero, that of the Optimizer
	Frozen       bool     `json:"frozen,omitzero"`        // steps leave its rows as they are
}

// Init gives the weights of a row that has never been updated. They depend only on the seed, the
// table, the id and the column.
type Init struct {
	Low   float32 `json:"low"` // weights are uniform from Low to High; if both are zero, ±0.01
	High  float32 `json:"high"`
	Zeros int     `json:"zeros"` // this many columns at the end of the row start at zero
}

// Pooling is how the rows of a bag become one.
type Pooling int

const (
	// Sum adds the rows, each times its weight if the batch has weights.
	Sum Pooling = iota
	// Mean divides that sum by the number of ids in the bag, pruned ones included.
	Mean
	// None gives a row for each id. All tables must have one width, and batches no weights.
	None
)

// Precision is the type of stored weights. Arithmetic and optimizer state are always float32.
type Precision = pooling.Precision

// The precisions.
const (
	Float32 = pooling.Float32
	Float16 = pooling.Float16
)

// Bounds says what becomes of an id that is not in its table, or of offsets that do not rise from
// 0 to the number of ids. The id -1 is always allowed: it gives zeros and is never updated.
type Bounds int

const (
	// Warn reads a bad id as 0, clamps offsets into order, counts both, and logs the first.
	Warn Bounds = iota
	// Fatal fails the stream with [ErrBounds] at the batch's Forward. Neither that batch nor a
	// later one changes a row. See [Tables.Recover].
	Fatal
	// Ignore is Warn without the log.
	Ignore
	// Unchecked trusts the offsets, which saves two launches. Bad input gives unspecified results.
	Unchecked
)

// NonFinite says what becomes of a step whose gradient has a NaN or an infinity, or whose batch has
// one among its Weights. An infinity that MaxGradient clamps does no harm, and does not count.
//
// A finite gradient can still make a row overflow, which shows only once the row has changed. Under
// [SkipNonFinite] and [FailNonFinite], commits then fail with [ErrNonFinite].
type NonFinite int

const (
	// ApplyNonFinite takes the step, counts the rows that it spoils, and logs the first.
	ApplyNonFinite NonFinite = iota
	// SkipNonFinite changes no row in that step, counts it, and logs the first. It still counts
	// in [Tables.Step].
	SkipNonFinite
	// FailNonFinite fails the stream with [ErrNonFinite] at that Backward. Neither that step nor a
	// later one changes a row, and commits fail. See [Tables.Recover].
	FailNonFinite
)

var inputModes = [...]input.Mode{Warn: input.Warn, Fatal: input.Fatal, Ignore: input.Ignore, Unchecked: input.Unchecked}

// Limits on a configuration, far above any real one, that keep sizes from overflowing.
const (
	maxRows   = 1 << 62
	maxWidth  = 1 << 24
	maxShards = 1 << 10
	maxTables = 1 << 24
)

const defaultCommitMemory = 4 << 30

// withDefaults returns a copy of c that shares no slice with it and has no field left to default.
func (c Config) withDefaults(a acc.Accelerator) Config {
	c.Tables, c.Features, c.Accelerators = slices.Clone(c.Tables), slices.Clone(c.Features), slices.Clone(c.Accelerators)
	for i := range c.Tables {
		t := &c.Tables[i]
		if t.Init.Low == 0 && t.Init.High == 0 {
			t.Init.Low, t.Init.High = -0.01, 0.01
		}
		if t.Pooling != nil {
			t.Pooling = new(*t.Pooling)
		}
		t.Tracked = t.Tracked || t.Hashed || t.ZeroUnseen
	}
	if len(c.Features) == 0 {
		for i := range c.Tables {
			c.Features = append(c.Features, i)
		}
	}
	if len(c.Accelerators) == 0 {
		c.Accelerators = []acc.Accelerator{a}
	}
	c.Shards = cmp.Or(c.Shards, len(c.Accelerators))
	c.CommitMemory = cmp.Or(c.CommitMemory, defaultCommitMemory)
	c.Optimizer = c.Optimizer.withDefaults(defaultOptimizer)
	return c
}

// pooling returns that of a table.
func (c Config) pooling(table int) Pooling { return *cmp.Or(c.Tables[table].Pooling, &c.Pooling) }

// hasMean reports whether any feature is pooled by [Mean].
func (c Config) hasMean() bool {
	return slices.ContainsFunc(c.Features, func(table int) bool { return c.pooling(table) == Mean })
}

func (c Config) hidesUnseen() bool {
	return slices.ContainsFunc(c.Tables, func(t Table) bool { return t.ZeroUnseen })
}

func isHashed(t Table) bool  { return t.Hashed }
func isTracked(t Table) bool { return t.Tracked }

func (c Config) check(a acc.Accelerator) error {
	return cmp.Or(c.checkModel(), c.checkPlacement(), c.checkRanks(a))
}

// checkModel checks the settings that a commit saves.
func (c Config) checkModel() error {
	switch {
	case c.Pooling < Sum || c.Pooling > None:
		return invalid("pooling %d is not Sum, Mean or None", c.Pooling)
	case c.Precision != Float32 && c.Precision != Float16:
		return invalid("precision %d is not Float32 or Float16", c.Precision)
	case c.Bounds < Warn || c.Bounds > Unchecked:
		return invalid("bounds mode %d is not Warn, Fatal, Ignore or Unchecked", c.Bounds)
	case c.NonFinite < ApplyNonFinite || c.NonFinite > FailNonFinite:
		return invalid("NonFinite is %d, not ApplyNonFinite, SkipNonFinite or FailNonFinite", c.NonFinite)
	}
	return cmp.Or(c.checkTables(), c.Optimizer.check())
}

const maxFloat16 = 65504

func (c Config) checkTables() error {
	if len(c.Tables) == 0 || len(c.Tables) > maxTables {
		return invalid("there must be at least one table, and at most %d, but there are %d", maxTables, len(c.Tables))
	}
	var rows int64
	for i, t := range c.Tables {
		switch {
		case t.Hashed && t.Rows != 0:
			return invalid("table %d has %d rows, but is Hashed, which has a row for any id; leave Rows at zero", i, t.Rows)
		case t.Rows < 1 && !t.Hashed || t.Rows > maxRows-rows:
			return invalid("table %d has %d rows, but needs at least 1 unless it is Hashed, and all tables together at most 2^62", i, t.Rows)
		case t.Width < 1 || t.Width > maxWidth:
			return invalid("table %d has width %d, but needs 1 to %d", i, t.Width, maxWidth)
		case c.Pooling == None && t.Width != c.Tables[0].Width:
			return invalid("table %d has width %d, but without pooling all need that of the first, %d", i, t.Width, c.Tables[0].Width)
		case c.pooling(i) != c.Pooling && (c.Pooling == None || c.pooling(i) != Sum && c.pooling(i) != Mean):
			return invalid("table %d has pooling %d of its own, but only Sum and Mean can be mixed", i, c.pooling(i))
		case t.LearningRate < 0 || !isFinite(t.LearningRate):
			return invalid("table %d has the learning rate %g, but that must be finite and not negative", i, t.LearningRate)
		case !isFinite(t.Init.High-t.Init.Low) || t.Init.Low > t.Init.High:
			return invalid("table %d starts from %g to %g, which is not a finite range", i, t.Init.Low, t.Init.High)
		case c.Precision == Float16 && max(-t.Init.Low, t.Init.High) > maxFloat16:
			return invalid("table %d starts from %g to %g, but Float16 reaches only ±%d", i, t.Init.Low, t.Init.High, maxFloat16)
		case t.Init.Zeros < 0 || t.Init.Zeros > t.Width:
			return invalid("table %d starts with %d columns of zeros, but has %d columns", i, t.Init.Zeros, t.Width)
		}
		rows += t.Rows
	}
	for f, table := range c.Features {
		if table < 0 || table >= len(c.Tables) {
			return invalid("feature %d reads table %d, but there are %d tables", f, table, len(c.Tables))
		}
	}
	return nil
}

func (c Config) checkPlacement() error {
	switch {
	case c.Shards < 1 || c.Shards > maxShards:
		return invalid("%d shards, but there must be 1 to %d", c.Shards, maxShards)
	case slices.Contains(c.Accelerators, nil):
		return invalid("an accelerator is nil")
	case c.L1Rows < 0 || c.L2Rows < 0:
		return invalid("caches of %d and %d rows, but neither may be negative", c.L1Rows, c.L2Rows)
	case c.L1Rows == 0 && c.L2Rows > 0:
		return invalid("an L2 of %d rows needs an L1 above it", c.L2Rows)
	case c.L1Rows > 0 && c.Store == nil:
		return invalid("caches need a Store below them; store.NewMemory is the simplest")
	case c.L1Rows == 0 && slices.ContainsFunc(c.Tables, isHashed):
		return invalid("a Hashed table cannot lie wholly on the device; give L1Rows and a Store")
	case c.CommitMemory < 0:
		return invalid("CommitMemory is %d, but may not be negative", c.CommitMemory)
	}
	return nil
}

func (c Config) checkRanks(a acc.Accelerator) error {
	_, database := c.Store.(store.Database)
	switch {
	case c.Ranks == nil:
	case c.Ranks.Size() > exchange.MaxRanks:
		return invalid("%d ranks, but there may be at most %d", c.Ranks.Size(), exchange.MaxRanks)
	case c.Shards > 1 || len(c.Accelerators) > 1 || c.Accelerators[0] != a:
		return invalid("with Ranks, each rank is one shard; leave Shards and Accelerators unset")
	case c.Store != nil && !database:
		return invalid("the Store, a %T, must be a store.Database, since the tables have Ranks", c.Store)
	}
	return nil
}

func isFinite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }
