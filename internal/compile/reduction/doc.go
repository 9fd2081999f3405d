// Package reduction splits the sums, minima and the like that a loop keeps into partial results, so
// that its rounds can run side by side.
package reduction
