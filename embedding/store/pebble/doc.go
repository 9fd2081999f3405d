// Package pebble keeps a [store.Database] in a folder on a local disk, using the
// Pebble storage engine. There is no server to start.
//
// Reads and writes go straight to the engine, with no log, no versions and no
// undo records. Commits are atomic all the same, because the engine's tables
// are immutable: the store keeps the engine's catalogue in memory, and a commit
// saves it in one file, by one rename. Tables that the last commit names stay
// on disk until the next; tables that it does not name are deleted on opening.
//
// With glibc, the first Open fixes malloc's thresholds for the whole process, so
// that freed memory goes back to the system. That slows other C code that keeps
// allocating large blocks: see [WithoutMallocTuning].
//
// docs/pebble.md has its guarantees and limits, and docs/formats.md its format.
package pebble
