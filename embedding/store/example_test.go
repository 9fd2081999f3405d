package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/embedding/store"
)

// A store reopens at its last commit, whatever was set afterwards.
func Example() {
	ctx := context.Background()
	s := store.NewMemory()
	if err := s.Set(ctx, []int64{7, 9}, []byte("sevnnine")); err != nil {
		log.Fatal(err)
	}
	if err := s.Commit(ctx, []byte("step 1")); err != nil {
		log.Fatal(err)
	}
	if err := s.Set(ctx, []int64{7}, []byte("lost")); err != nil {
		log.Fatal(err)
	}

	s = s.Reopen()
	rows, found := []byte("............"), make([]bool, 3)
	if err := s.Get(ctx, []int64{9, 8, 7}, rows, found); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s %v\n", s.Metadata(), rows, found)
	// Output: step 1: nine....sevn [true false true]
}
