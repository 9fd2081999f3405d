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

// A snapshot stays at its commit while the writer goes on.
func ExampleDatabase() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	db := store.NewMemory()
	keys := []store.Key{{Table: 2, ID: -7}}
	check(db.SetRows(ctx, keys, []byte("row")))
	check(db.Commit(ctx, []byte("step 1")))
	before, err := db.Snapshot(ctx)
	check(err)

	check(db.DeleteRows(ctx, keys))
	check(db.Commit(ctx, []byte("step 2")))
	after, err := before.Snapshot(ctx)
	check(err)

	for _, reader := range []store.Database{before, after} {
		row, found := []byte("..."), []bool{false}
		check(reader.GetRows(ctx, keys, row, found))
		fmt.Printf("%s: %s %v\n", reader.Metadata(), row, found)
		check(reader.Close())
	}
	// Output:
	// step 1: row [true]
	// step 2: ... [false]
}
