// Package local is the transport between goroutines. A receiver copies straight from
// the sender's memory.
package local
