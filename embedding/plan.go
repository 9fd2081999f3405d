package embedding

import (
	"cmp"
	"math"
	"slices"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/kernels/pooling"
)

// plan describes a shard's part of the tables.
func (t *Tables) plan(shard int) tier.Config {
	f, shards := t.format, int64(t.allShards())
	below := func(key int64) int64 { return (key + shards - 1 - int64(shard)) / shards } // the shard's keys
	cfg := tier.Config{
		Rows: below(f.rows), Tagged: f.tagged,
		Backing: tier.Backing{Queue: t.queue, KeyStep: shards, FirstKey: int64(shard), Name: f.nameOfKey, Init: f.initialRow},
	}
	if f.tagged {
		cfg.Rows = tier.AnyKey
	}
	var demands []demand
	for i, table := range f.tables {
		class := slices.IndexFunc(cfg.Classes, func(c tier.Class) bool { return c.Stride == f.strides[i] })
		if class < 0 {
			class = len(cfg.Classes)
			cfg.Classes, demands = append(cfg.Classes, tier.Class{Stride: f.strides[i]}), append(demands, demand{})
		}
		first := f.origins[i].FirstKey
		if demands[class].rows += float64(below(first+table.Rows) - below(first)); table.Hashed {
			demands[class].rows = math.Inf(1)
		}
		cfg.Tables = append(cfg.Tables, tier.Table{
			FirstKey: below(first), Class: int32(class), Stride: int32(f.strides[i]),
			Frozen: table.Frozen, Stamped: table.Tracked, Hidden: table.ZeroUnseen,
		})
	}
	for _, table := range t.cfg.Features {
		demands[cfg.Tables[table].Class].features++
	}
	l1, l2 := share(t.cfg.L1Rows, t.cfg.Shards, demands), share(t.cfg.L2Rows, t.cfg.Shards, demands)
	for i := range cfg.Classes {
		cfg.Classes[i].L1, cfg.Classes[i].L2 = l1[i], l2[i]
	}
	return cfg
}

// A demand is what a class of a shard's rows asks of a cache.
type demand struct{ rows, features float64 }

// share deals a shard's lines of a cache out to its classes, by their features. A class gets more
// lines than it has rows only if all do, and never more than twice as many, which it could not use.
func share(total, shards int, demands []demand) []int {
	lines := make([]int, len(demands))
	if total == 0 {
		return lines
	}
	var all demand
	order := make([]int, len(demands))
	for i, d := range demands {
		order[i], all = i, demand{all.rows + d.rows, all.features + d.features}
	}
	// Those that are soonest full come first, and leave what they cannot use to the rest.
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Compare(demands[i].rows/demands[i].features, demands[j].rows/demands[j].features)
	})
	left := float64(total / shards)
	spare := min(left/max(all.rows, 1), 2)
	for _, i := range order {
		d := demands[i]
		given := min(d.rows, math.Round(left*d.features/max(all.features, 1)))
		if spare >= 1 {
			given = math.Round(spare * d.rows)
		}
		lines[i] = max(int(min(given, 1<<62)), 1)
		left, all.features = left-given, all.features-d.features
	}
	return lines
}

// nameOfKey returns the store's name for a row that the tiers know by a key and a tag.
func (f *format) nameOfKey(key int64, tag int32) store.Key {
	if f.flat {
		return store.Key{ID: key}
	}
	return f.name(f.row(key, tag))
}

// initialRow makes the row of a name that the store lacks.
func (f *format) initialRow(name store.Key, row []float32) {
	table, id := f.named(name)
	f.origins[table].Row(id, row)
}

// rules returns how the rows of tables with these settings are updated: for each tag if the format
// has tags, and else for each run of keys that are alike.
func (f *format) rules(tables []Table) (rules []pooling.Table) {
	var last pooling.Table
	for i, t := range tables {
		rule := pooling.Table{FirstKey: last.FirstKey, Width: t.Width, LearningRate: t.LearningRate, Frozen: t.Frozen}
		if f.tagged {
			rules = append(rules, rule, rule)
		} else if rule != last {
			rule.FirstKey = f.firstKey(i)
			rules, last = append(rules, rule), rule
		}
	}
	return rules
}
