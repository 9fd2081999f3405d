// Package accuracy tests the elementary functions as they are compiled for the CPU.
//
// It tries a sample of the float32 inputs, or with the flag -every all of them, which takes some
// minutes:
//
//	go test ./internal/compile/stdlib/accuracy -v -run SinglePrecision -every
package accuracy

//go:generate go tool surigen
