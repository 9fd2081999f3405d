// Package valkey keeps a [store.Database] on a Valkey server or a Valkey Cluster,
// version 8 or later, for tables that outgrow one machine.
//
// Keys are spread over partitions, and each partition is cut by key range into
// segments of bounded size. A segment is a hash of committed rows and a hash of
// pending ones in the same cluster slot. Set writes to the pending hashes. A
// commit replaces one record on one node, which makes it atomic across nodes,
// and then moves the pending rows into place; if the writer dies meanwhile, the
// next [Open] finishes the move. Readers stay at their commit throughout.
//
// Every hash carries a stamp that each request checks, so a node that comes back
// with less than it had acknowledged gives an error, never an old or missing row.
// What survives a restart or a failover depends on the servers' settings: see
// docs/valkey.md.
package valkey
