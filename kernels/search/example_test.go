package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/kernels/search"
)

// Between the two bounds of a key lie the elements that equal it.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	sorted, keys, places := acc.AllocOn[float64](s, 4), acc.AllocOn[float64](s, 3), acc.AllocOn[int32](s, 3)
	acc.Upload(s, sorted, []float64{1, 2.5, 2.5, 4})
	acc.Upload(s, keys, []float64{2.5, 9, 0})

	lower, upper := make([]int32, 3), make([]int32, 3)
	search.LowerBound(s, places, sorted, keys)
	acc.Download(s, lower, places)
	search.UpperBound(s, places, sorted, keys)
	acc.Download(s, upper, places)
	fmt.Println(s.Sync(context.Background()), lower, upper)
	// Output: <nil> [1 4 0] [3 4 0]
}
