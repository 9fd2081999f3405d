// Package opt checks what a lowered kernel does with pointers, and then shapes it for speed.
// It leaves to the C compiler whatever that does well, which is nearly everything once the index
// checks are out of the loops.
package opt
