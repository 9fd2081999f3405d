// Package pebbleopt has the options of a Pebble store, so that tests in other packages can set the
// one whose type is the engine's, which the public API must not name.
package pebbleopt
