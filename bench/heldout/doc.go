// Package heldout measures six plainly written kernels beside their twins, to
// show whether the compiler's gains carry over to code that it was not tuned on.
// Whoever works on the compiler's speed should leave them unread.
package heldout

//go:generate go tool surigen
