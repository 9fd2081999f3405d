package tier

import (
	"context"
	"slices"
	"time"

	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/store"
)

// Backing is a shard's view of the store.
type Backing struct {
	Queue             *backing.Queue                       // nil if there is no store
	KeyStep, FirstKey int64                                // local key k is key k*KeyStep + FirstKey of all shards
	Name              func(key int64, tag int32) store.Key // of a key of all shards
	Init              func(key store.Key, row []float32)   // makes a row that the store lacks
}

// A clerk makes a shard's calls to the store, one at a time.
type clerk struct {
	Backing
	names []store.Key
	found []bool
}

// A parcel is rows on the host, under local keys.
type parcel struct {
	keys []int64
	tags []int32 // optional
	rows []float32
}

func (c *clerk) name(p parcel) []store.Key {
	c.names = slices.Grow(c.names[:0], len(p.keys))
	for i, key := range p.keys {
		var tag int32
		if len(p.tags) > 0 {
			tag = p.tags[i]
		}
		c.names = append(c.names, c.Name(key*c.KeyStep+c.FirstKey, tag))
	}
	return c.names
}

// read fills in the rows of p.
func (c *clerk) read(ctx context.Context, p parcel) error {
	if len(p.keys) == 0 {
		return nil
	}
	c.found = slices.Grow(c.found[:0], len(p.keys))
	keys, found, stride := c.name(p), c.found[:len(p.keys)], len(p.rows)/len(p.keys)
	start := time.Now()
	if err := c.Queue.Read(ctx, keys, p.rows, found); err != nil {
		return err
	}
	c.Queue.Reads.Add(len(keys), time.Since(start))
	backing.EachPart(len(keys), stride, func(lo, hi int) {
		var unseen int64
		for i := lo; i < hi; i++ {
			if !found[i] {
				c.Init(keys[i], p.rows[i*stride:(i+1)*stride])
				unseen++
			}
		}
		c.Queue.Unseen.Add(unseen)
	})
	return nil
}

// write stores the rows of p. So many of them are for fills.
func (c *clerk) write(ctx context.Context, p parcel, cause backing.Cause, fills int) error {
	return c.Queue.Write(ctx, c.name(p), p.rows, cause, fills)
}
