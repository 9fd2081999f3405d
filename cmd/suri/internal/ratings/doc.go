// Package ratings reads tables of users' ratings of items, and generates them.
//
// [Read] works out a file's encoding, separator, header and columns from its
// first lines, and then holds every row to that layout. What it cannot work out
// it refuses, and what it skips or assumes it reports in [Set.Notes].
package ratings
