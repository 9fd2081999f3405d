// Package cma moves large messages between the processes of one machine with all the receiver's cores, by
// Linux's cross-memory attach. MPI makes the same system call, but on one core, which cannot use the memory's bandwidth.
//
// In place of the message goes its address. The receiver copies from there, and then sends a receipt.
package cma
