package abi_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	v1 "github.com/suri/suri/acc/abi/testdata/v1"
	"github.com/suri/suri/acc/auto"
)

// A program uses this package only through generated launchers, such as LaunchSum.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[int64](a, 100)
	out, _ := acc.Alloc[int64](a, 1)

	acc.Fill(s, x, 3)
	v1.LaunchSum(s, acc.Over(x.Len()), x, out) // Begin, Bind twice, and Enqueue
	sum := make([]int64, 1)
	acc.Download(s, sum, out)
	fmt.Println(s.Sync(context.Background()), sum)
	// Output: <nil> [300]
}
