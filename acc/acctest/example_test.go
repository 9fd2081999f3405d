package acctest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

// A test is written once, and runs as a subtest for each executor and back end.
func ExampleRun() {
	_ = func(t *testing.T) { // func TestFill(t *testing.T)
		acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
			s := acctest.Stream(t, a)
			x := acctest.Upload(t, s, []int32{1, 2, 3})
			acc.Fill(s, x.Slice(1, 3), 0)
			if got := acctest.Download(t, s, x); !slices.Equal(got, []int32{1, 0, 0}) {
				t.Errorf("got %v", got)
			}
		})
	}
}

func ExampleTargets() {
	fmt.Println(slices.ContainsFunc(acctest.Targets(), func(t acctest.Target) bool { return t.Name == "simt" }))
	// Output: true
}
