// Package backing is a store as the tiers use it: rows of words, counted traffic, and commits that
// go on in the background.
package backing
