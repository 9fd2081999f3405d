package embedding

import (
	"cmp"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/kernels/pooling"
)

// A Batch is a bag of ids for each feature and sample: all the bags of the first feature, then all
// those of the second, and so on.
//
// With pooling, the output has a row for each sample, which holds the features' results side by
// side. If the batch has Sizes, it is instead the results of all the bags, one after another.
// Without pooling it has a row for each id.
type Batch struct {
	IDs acc.Buffer[int64]

	// Bag i is IDs[Offsets[i]:Offsets[i+1]]. Without Offsets, each id is a bag.
	Offsets acc.Buffer[int32]

	// Weights, if given, has a factor for the row of each id.
	Weights acc.Buffer[float32]

	// Sizes, if given, has the number of samples of each feature, which may then differ.
	Sizes []int
}

// A shape is what the host knows of a batch. Its memory is reused.
type shape struct {
	sources  []input.Feature   // where each feature's ids come from
	places   []pooling.Feature // where each feature's results go
	ids      int
	output   int // elements
	weighted bool
}

// set makes sh the shape of b, or says what is wrong with b.
func (sh *shape) set(a acc.Accelerator, b Batch, c *Config, f *format) error {
	return cmp.Or(sh.measure(b.lengths(), c, f), b.usable(a))
}

func (b Batch) usable(a acc.Accelerator) error {
	return cmp.Or(usable(a, "IDs", b.IDs), usable(a, "Offsets", b.Offsets), usable(a, "Weights", b.Weights))
}

// lengths are all that a shape depends on.
type lengths struct {
	ids, offsets, weights int
	sizes                 []int
}

func (b Batch) lengths() lengths {
	return lengths{b.IDs.Len(), b.Offsets.Len(), b.Weights.Len(), b.Sizes}
}

// measure is set for a batch's lengths alone.
func (sh *shape) measure(b lengths, c *Config, f *format) error {
	bags, err := countBags(b, c)
	if err != nil {
		return err
	}
	if most := exchange.MaxIDs(f.maxWidth); c.Ranks != nil && b.ids > most {
		return invalid("a batch of %d ids, but with Ranks and rows of width %d it may have %d", b.ids, f.maxWidth, most)
	}
	*sh = shape{sources: sh.sources[:0], places: sh.places[:0], ids: b.ids, weighted: b.weights > 0}
	var side, column, bag int
	for _, table := range c.Features {
		side += c.Tables[table].Width
	}
	for feature, table := range c.Features {
		width, samples := c.Tables[table].Width, bags/len(c.Features)
		place := pooling.Feature{FirstBag: bag, Width: width, Base: column, Stride: side}
		if b.sizes != nil {
			samples, place.Base, place.Stride = b.sizes[feature], sh.output, width
		}
		sh.sources = append(sh.sources, input.Feature{
			FirstBag: bag, FirstKey: f.firstKey(table), Rows: c.Tables[table].Rows,
			Table: int32(table), Hashed: c.Tables[table].Hashed, Mean: c.pooling(table) == Mean,
		})
		sh.places = append(sh.places, place)
		bag, column, sh.output = bag+samples, column+width, sh.output+samples*width
	}
	if c.Pooling == None { // each id is a bag of its own
		sh.places = append(sh.places[:0], pooling.Feature{Width: f.maxWidth, Stride: f.maxWidth})
		sh.output = sh.ids * f.maxWidth
	}
	return nil
}

// countBags returns the number of bags in b, if its lengths agree.
func countBags(b lengths, c *Config) (int, error) {
	ids, bags, features := b.ids, b.offsets-1, len(c.Features)
	if bags < 0 {
		bags = ids
	}
	switch most := (math.MaxInt32 - 1) / c.Shards; {
	case ids > most || bags > most:
		return 0, invalid("a batch of %d ids in %d bags, but with %d shards neither may exceed %d", ids, bags, c.Shards, most)
	case bags == 0 && ids > 0:
		return 0, invalid("a batch of %d ids has one offset, and so no bag", ids)
	case b.weights > 0 && c.Pooling == None:
		return 0, invalid("a batch has weights, which need Sum or Mean pooling")
	case b.weights > 0 && b.weights != ids:
		return 0, invalid("a batch has %d weights, but %d ids", b.weights, ids)
	case b.sizes == nil && bags%features != 0:
		return 0, invalid("a batch has %d bags, which do not divide among %d features; there is one more offset than bags", bags, features)
	case b.sizes == nil:
		return bags, nil
	case len(b.sizes) != features:
		return 0, invalid("a batch has %d sizes, but there are %d features", len(b.sizes), features)
	}
	total := 0
	for feature, size := range b.sizes {
		if size < 0 || size > bags {
			return 0, invalid("feature %d has %d samples, but the batch has %d bags", feature, size, bags)
		}
		total += size
	}
	if total != bags {
		return 0, invalid("a batch's sizes add up to %d, but it has %d bags", total, bags)
	}
	return bags, nil
}

// checkOutput says whether a buffer can stand for the output.
func (sh *shape) checkOutput(a acc.Accelerator, name string, b acc.Buffer[float32]) error {
	if b.Len() != sh.output {
		return invalid("%s has %d elements, but the batch's output has %d", name, b.Len(), sh.output)
	}
	return usable(a, name, b)
}
