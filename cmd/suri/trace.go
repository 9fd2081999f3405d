package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/suri/suri/acc"
)

// startTrace records the work of a in the file at path, if that is not empty,
// until stop is called.
func startTrace(a acc.Accelerator, path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--trace: %w", err)
	}
	finish := acc.Trace(file, a)
	return func() error {
		if err := cmp.Or(finish(), file.Close()); err != nil {
			return fmt.Errorf("--trace: %w", err)
		}
		return nil
	}, nil
}
