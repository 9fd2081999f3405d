// Package disk keeps a [store.Database] in a folder on a local disk, in a format made for rows.
// There is no server to start, and no C code.
//
// Rows are appended to logs, and a B+ tree that is never changed in place maps keys to them. A commit
// syncs what is new, and renames one file that names the tree's root. Whatever neither the last commit
// nor the present rows need is reclaimed in the background. The store has no cache of its own: it
// reads rows, and the tree's leaves, where they lie in the system's page cache.
//
// docs/disk.md has its guarantees and limits, and docs/formats.md its format.
package disk
