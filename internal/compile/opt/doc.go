// Package opt checks what a lowered kernel does with pointers, and then shapes it for speed.
//
// It is a table of passes, in passes.go. Each has a file of its own, asks package analysis what it
// needs to know, and leaves to the C compiler whatever that does well.
package opt
