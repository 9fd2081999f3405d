// Package files is all that the disk store asks of a file system, so that tests can put one in its
// place that fails or loses power.
package files
