// Package diskcache keeps the results of slow computations between runs.
//
// It is only ever an optimisation. Any number of processes may share it, a
// damaged entry counts as missing, and a folder that cannot be written is not
// an error. The entries that were used least recently make room for new ones.
package diskcache
