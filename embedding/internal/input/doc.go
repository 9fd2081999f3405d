// Package input turns a caller's batch into checked keys, and routes them to shards.
package input
