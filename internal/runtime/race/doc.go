// Package race tells the race detector which orderings a GPU would give, and hides the rest.
// Without -race every function does nothing.
package race
