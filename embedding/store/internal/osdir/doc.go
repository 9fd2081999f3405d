// Package osdir holds a folder open, for the stores that live in one, and has the calls on
// files that differ between operating systems.
package osdir
