// Package durability tests tables and real stores together: crashes, faults,
// checkpoints, reopening elsewhere, and export. It has no code of its own.
package durability
