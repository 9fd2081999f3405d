// Package sticky holds the first failure of a store.
package sticky
