// Package parallel spreads a loop over goroutines.
package parallel
