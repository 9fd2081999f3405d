// Package records keeps records of fixed widths in append-only logs, and reclaims their space.
//
// A record's [Address] is its log and its number there, and never changes. A log is stored in
// segments, each a file that holds some of the records in a range of addresses. Compaction replaces
// neighbouring segments by one that has only their marked records, under the same addresses. So
// whatever refers to records, be it the last commit's index or a newer one, is not disturbed by it.
//
// No byte of a segment is ever overwritten, and no file is reused. That is why a reader needs only
// keep a [Layout] open, and why another folder can share a segment by a hard link.
package records
