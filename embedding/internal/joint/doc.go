// Package joint makes the stores of several ranks commit as one, and reads them as one.
//
// A store keeps only its last commit, so each but that of rank 0 prepares a commit that it can still
// take back: beside its new rows, it commits an undo log of the old. Once all have, rank 0 commits,
// and that decides. The others then drop their logs. After a crash, a store that has prepared a
// commit which rank 0 lacks is undone. docs/formats.md has the format.
package joint
