package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/suri/suri/cmd/suri/internal/ratings"
)

// The shape of the generated ratings, which overflow both default caches.
const (
	generatedRows  = 100_000
	generatedUsers = 600
	generatedItems = 4000
)

const columnsUsage = "names or numbers of the columns `USER,ITEM,RATING` (default: found from the file)"

// loadRatings reads the file that args name, or else generates ratings.
func loadRatings(ctx context.Context, con console, args []string, columns ratings.Columns) (*ratings.Set, error) {
	if len(args) == 0 {
		set := ratings.Generate(1, generatedRows, generatedUsers, generatedItems)
		fmt.Fprintf(con.stderr, "generated %d ratings of %d items by %d users\n", len(set.Rows), set.Items, set.Users)
		return set, nil
	}

	name := args[0]
	if name == "-" {
		name = "standard input"
	}
	set, err := orInterrupted(ctx, func() (*ratings.Set, error) { return readRatings(con.stdin, args[0], columns) })
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, pathErr.Err)
	}
	if _, ok := errors.AsType[*ratings.ColumnsError](err); ok {
		return nil, fmt.Errorf("%s: %w\nChoose with --columns USER,ITEM,RATING, by name or by number. Each row must hold one rating", name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, note := range set.Notes {
		fmt.Fprintf(con.stderr, "%s: %s\n", name, note)
	}
	fmt.Fprintf(con.stderr, "read %d ratings of %d items by %d users\n", len(set.Rows), set.Items, set.Users)
	return set, nil
}

func readRatings(stdin io.Reader, path string, columns ratings.Columns) (*ratings.Set, error) {
	if path == "-" {
		return ratings.Read(stdin, columns)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ratings.Read(file, columns)
}
