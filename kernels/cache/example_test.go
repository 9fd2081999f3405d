package cache_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/kernels/cache"
)

// A lookup copies each hit to its place in the request, and leaves the keys of the misses.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	c, err := cache.New(s, cache.Config{Lines: 64, Stride: 4, Hash: cache.NewHash(1000)})
	if err != nil {
		log.Panic(err)
	}
	r := cache.Request{Keys: acc.AllocOn[int64](s, 2), Lines: acc.AllocOn[int64](s, 2), Victims: acc.AllocOn[int64](s, 2)}
	rows, positions := cache.Rows{Lines: acc.AllocOn[float32](s, 8), Stride: 4}, acc.AllocOn[int64](s, 2)
	acc.Upload(s, positions, []int64{0, 1})

	// Cache the rows of keys 10 and 20.
	acc.Upload(s, r.Keys, []int64{10, 20})
	acc.Upload(s, rows.Lines, []float32{1, 1, 1, 1, 2, 2, 2, 2})
	c.Advance(0)
	c.Find(s, r)
	c.Claim(s, r)
	cache.Copy(s, c.Rows(), r.Lines, rows, positions, r.Count)

	// Look up 20 and 30.
	acc.Upload(s, r.Keys, []int64{20, 30})
	acc.Fill(s, rows.Lines, 0)
	c.Advance(0)
	c.Find(s, r)
	cache.Copy(s, rows, positions, c.Rows(), r.Lines, r.Count)

	keys, found := make([]int64, 2), make([]float32, 8)
	acc.Download(s, keys, r.Keys)
	acc.Download(s, found, rows.Lines)
	fmt.Println(s.Sync(context.Background()), keys, found)
	// Output: <nil> [-1 30] [2 2 2 2 0 0 0 0]
}
