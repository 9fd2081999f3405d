// Package index maps keys to the addresses of their rows.
//
// A [Tree] is a B+ tree whose pages are records. It never changes: [Tree.Update] writes new pages
// for those that a batch of changes touches, and shares the rest. Its branches are in memory, and
// its leaves are searched where they lie. A [Memtable] collects changes until there is a batch.
package index
