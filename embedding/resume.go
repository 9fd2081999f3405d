package embedding

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
)

// resume chooses the format, and takes up the store's last commit if there is one.
func (t *Tables) resume(ctx context.Context, asked Optimizer) error {
	var metadata []byte
	if t.cfg.Store != nil {
		metadata = t.cfg.Store.Metadata()
	}
	if t.ranks != nil {
		var err error
		if metadata, err = t.calls().Broadcast(ctx, metadata, 0); err != nil {
			return err
		}
	}
	last, old, err := decodeCommit(metadata)
	if err == nil {
		err = t.adopt(last, old, asked)
	}
	if err := t.calls().Agree(ctx, err); err != nil {
		return err
	}
	if t.format.head, err = t.newHead(ctx, old.head); err != nil || last == nil && t.ranks == nil {
		return err
	}
	j := newJob(ctx) // there are no streams yet, but the store may be slow
	return j.run(func() error { return j.do(func() error { return t.rearrange(ctx, last, old) }) })
}

// adopt sets the format, and the state of the last commit, which may be nil. That gives the defaults of
// the optimizer that was asked for.
func (t *Tables) adopt(last *Commit, old *format, asked Optimizer) (err error) {
	if last == nil {
		t.format, err = chooseFormat(t.cfg, nil)
		return err
	}
	if why := mismatch(last.Config, t.cfg); why != "" {
		return fmt.Errorf("embedding: %w: %s", store.ErrMismatch, why)
	}
	for i, was := range old.tables {
		t.cfg.Tables[i].Tracked = t.cfg.Tables[i].Tracked || was.Tracked
	}
	t.cfg.Optimizer = asked.withDefaults(last.Config.Optimizer)
	if t.format, err = chooseFormat(t.cfg, old); err != nil {
		return err
	}
	t.step, t.commits, t.committed = last.Step, last.Number, append([]byte{}, last.Value...)
	if t.calls().Rank() == 0 {
		logChanges(last.Config, t.cfg)
	}
	return nil
}

// chooseFormat returns the format for a model whose rows are stored in the old one, if any. It is
// flat wherever that will do, since code that knows only [store.Store] then sees every row. Only a
// [store.Database] promises to take rows of several lengths.
func chooseFormat(c Config, old *format) (*format, error) {
	_, database := c.Store.(store.Database)
	f := newFormat(c, true)
	var why string
	switch {
	case old != nil && !old.flat:
		f.flat = false
		return f, old.checkStore(c.Store)
	case slices.ContainsFunc(c.Tables, isTracked):
		why = "a table is Hashed or Tracked, or has ZeroUnseen"
	case old != nil && !f.keepsKeys(old):
		why = "a table other than the last has grown"
	case old != nil && old.ragged, database && (old == nil || !old.mixed()):
		f.ragged = f.mixed()
		return f, nil
	case old != nil && slices.Max(f.strides) != slices.Max(old.strides):
		why = "a wider table was added"
	default: // rows are padded; a Database is rid of that when tables are added
		f.flat = !database || len(old.tables) == len(f.tables)
		return f, nil
	}
	if f.flat = false; c.Store != nil && !database {
		return nil, invalid("the Store, a %T, must be a store.Database, since %s", c.Store, why)
	}
	return f, nil
}

// keepsKeys reports whether the rows of a flat format have the same keys in this one.
func (f *format) keepsKeys(old *format) bool {
	last := len(old.tables) - 1
	return f.firstKey(last) == old.firstKey(last)
}

// mismatch names a setting that keeps c from using rows that were stored under old, if any.
func mismatch(old, c Config) string {
	if len(old.Tables) > len(c.Tables) {
		return fmt.Sprintf("it has %d tables, not %d", len(old.Tables), len(c.Tables))
	}
	for i, was := range old.Tables {
		switch now := c.Tables[i]; {
		case was.Width != now.Width:
			return fmt.Sprintf("its table %d has width %d, not %d", i, was.Width, now.Width)
		case was.Hashed && !now.Hashed:
			return fmt.Sprintf("its table %d is Hashed", i)
		case was.Rows > now.Rows && !now.Hashed:
			return fmt.Sprintf("its table %d has %d rows, not %d", i, was.Rows, now.Rows)
		case was.Init != now.Init:
			return fmt.Sprintf("its table %d has the initial values %+v, not %+v", i, was.Init, now.Init)
		}
	}
	bits := [...]int{Float32: 32, Float16: 16}
	switch was, now := old.Optimizer, c.Optimizer; {
	case old.Precision != c.Precision:
		return fmt.Sprintf("its weights are float%d, not float%d", bits[old.Precision], bits[c.Precision])
	case was.Method != now.Method:
		return fmt.Sprintf("its optimizer is %s, not %s", methodNames[was.Method], methodNames[now.Method])
	case was.RowSteps != now.RowSteps:
		return fmt.Sprintf("its optimizer has RowSteps %t, not %t", was.RowSteps, now.RowSteps)
	case old.Seed != c.Seed:
		return fmt.Sprintf("its seed is %d, not %d", old.Seed, c.Seed)
	}
	return ""
}

// A setting is one that may change from one Open to the next.
type setting struct{ name, value string }

// settings lists them, for a model and for so many of its tables.
func (c Config) settings(tables int) (all []setting) {
	add := func(name string, value any) { all = append(all, setting{name, fmt.Sprint(value)}) }
	poolings, o := [...]string{Sum: "Sum", Mean: "Mean", None: "None"}, c.Optimizer
	add("len(Tables)", len(c.Tables))
	add("Features", c.Features)
	add("Pooling", poolings[c.Pooling])
	add("Bounds", [...]string{Warn: "Warn", Fatal: "Fatal", Ignore: "Ignore", Unchecked: "Unchecked"}[c.Bounds])
	add("NonFinite", [...]string{ApplyNonFinite: "ApplyNonFinite", SkipNonFinite: "SkipNonFinite", FailNonFinite: "FailNonFinite"}[c.NonFinite])
	add("Optimizer.LearningRate", o.LearningRate)
	add("Optimizer.Epsilon", o.Epsilon)
	add("Optimizer.Beta1", o.Beta1)
	add("Optimizer.Beta2", o.Beta2)
	add("Optimizer.WeightDecay", o.WeightDecay)
	add("Optimizer.Decay", [...]string{NoDecay: "NoDecay", L2Decay: "L2Decay", DecoupledDecay: "DecoupledDecay"}[o.Decay])
	add("Optimizer.MaxGradient", o.MaxGradient)
	add("Optimizer.MaxNorm", o.MaxNorm)
	add("Optimizer.RoundToNearest", o.RoundToNearest)
	for i, t := range c.Tables[:tables] {
		prefix, pooling := fmt.Sprintf("Tables[%d].", i), "nil"
		if t.Pooling != nil {
			pooling = poolings[*t.Pooling]
		}
		add(prefix+"Rows", t.Rows)
		add(prefix+"Hashed", t.Hashed)
		add(prefix+"Tracked", t.Tracked)
		add(prefix+"ZeroUnseen", t.ZeroUnseen)
		add(prefix+"Pooling", pooling)
		add(prefix+"LearningRate", t.LearningRate)
		add(prefix+"Frozen", t.Frozen)
	}
	return all
}

func logChanges(old, c Config) {
	if old.NonFinite == ApplyNonFinite { // a guard that is added changes no finite step
		old.NonFinite = c.NonFinite
	}
	now := c.settings(len(old.Tables))
	for i, was := range old.settings(len(old.Tables)) {
		if was != now[i] {
			slog.Warn("embedding: a setting differs from that of the last commit", "setting", was.name, "was", was.value, "now", now[i].value)
		}
	}
}

// load waits for new tables to be ready. Those in device memory first get their rows.
func (t *Tables) load(ctx context.Context) error {
	for _, sh := range t.shards {
		if resident, ok := sh.memory.(*tier.Resident); ok {
			resident.Initialize(t.format.origins)
		}
	}
	stored := t.committed != nil
	return t.inTurn(ctx, call{name: "Open"}, func(j *job) (err error) {
		for table := 0; stored && !t.cached() && err == nil && table < len(t.format.tables); table++ {
			err = t.archive(j).each(table, func(ids []int64, rows []float32) error {
				return j.do(func() error { return t.replace(j, table, ids, rows) })
			})
		}
		return t.calls().Agree(ctx, err)
	})
}
