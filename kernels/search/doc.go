// Package search looks up many keys at once in a sorted buffer. Its calls follow the rules of
// package kernels.
package search

//go:generate go tool surigen
