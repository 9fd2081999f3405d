// Package filled fills a store with rows that it can check, and reads and writes random batches of them.
package filled
