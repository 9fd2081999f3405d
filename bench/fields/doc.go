// Package fields measures six plainly written kernels, each from another field,
// beside their twins. Like those of package plain, they are never tuned.
package fields

//go:generate go tool surigen
