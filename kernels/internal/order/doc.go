// Package order maps keys of any type to unsigned words in the same order, so that one kernel serves
// all the keys of one width, in both directions.
package order
