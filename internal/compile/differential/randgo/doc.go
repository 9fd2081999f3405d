// Package randgo writes random, well-typed kernels whose results Go's specification fixes.
//
// Four rules keep them so. An expression changes nothing that another can read: what writes through
// a pointer or to a captured variable is a statement. Nothing faults until one of probe.Fuses is
// set. Every loop is bounded, and every slice has an element. And no pointer outlives the round of
// the loop in which its target was made, which a kernel may not do.
package randgo
