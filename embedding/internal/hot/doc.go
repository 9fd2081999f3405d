// Package hot is a cache of rows in ordinary memory, which any number of goroutines read with no lock.
package hot
