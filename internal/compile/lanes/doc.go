// Package lanes runs the rounds of a spreading loop in the lanes of a CPU's vectors, as ISPC does.
//
// [Plan] takes a loop through these stages:
//
//   - reduce gives each round its own copy of the sums that the loop keeps, and reshape puts its stores last.
//   - flatten unrolls short loops, splits structs and arrays into numbers, and leaves one operation
//     in each statement. What it makes is still the code of one round.
//   - analysis.Uniformity tells the values that stay scalar from those that need a vector. With cuts,
//     that takes in indices that are wrapped or clamped.
//   - narrow finds the 64-bit integers that fit in 32 bits, and where it pays to assume so.
//   - emit writes an [ir.Routine], with masks in place of branches, and counts its cost.
//
// The rounds that run together are a gang. The routine runs gangs until the loop ends or it gives up,
// and the loop as it was runs whatever is left. It gives up when a check or an assumption fails before
// the gang has changed memory, so the scalar code meets any such fault as Go would. After that point
// nothing is assumed, and a lane that fails a check stops with all those above it. Those below run on,
// since one of them may hold a fault that Go would meet first.
package lanes
