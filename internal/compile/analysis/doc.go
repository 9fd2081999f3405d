// Package analysis answers the questions that passes ask of a kernel: what its pointers may point at,
// what stays fixed in a loop, the range of each integer, and which values are the same in every
// thread. It changes nothing.
package analysis
