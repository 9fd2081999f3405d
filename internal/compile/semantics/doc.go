// Package semantics tests corners of Go that random programs do not reach, or that the compiler
// has got wrong before. Each case runs on every back end, and must give what it gives in Go.
package semantics

//go:generate go tool surigen
