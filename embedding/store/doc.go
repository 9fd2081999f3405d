// Package store defines the lowest tier of an embedding table: a map from
// keys to rows of bytes, with atomic commits.
//
// One [Store] serves every table and shard of a set, so a commit covers them
// all and the shard count is no part of the stored form. A [Database] is a
// store that also has tables with any ids, deletion and snapshots.
//
// [NewMemory] returns a store for tests and small jobs. Packages disk and pebble
// keep rows in a folder, package valkey on a server or a cluster, and package
// storetest checks an implementation against the contract.
package store
