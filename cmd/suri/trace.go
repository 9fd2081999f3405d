package main

import (
	"cmp"
	"fmt"
	"io"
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

// holdsOtherThanTrace reports whether path is a file with contents that a trace
// must not replace, such as the ratings or part of a store.
func holdsOtherThanTrace(path string) bool {
	const opening = `{"displayTimeUnit"`
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	head := make([]byte, len(opening))
	_, err = io.ReadFull(file, head)
	return err != nil || string(head) != opening
}
