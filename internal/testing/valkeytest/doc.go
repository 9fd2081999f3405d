// Package valkeytest starts real Valkey servers and clusters on the loopback
// interface, for tests and benchmarks.
package valkeytest
