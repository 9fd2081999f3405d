// Suri trains recommenders through tiered embedding tables and recommends with them,
// copies stores, bucketizes sparse features and describes the accelerators in its build.
//
// Usage:
//
//	suri COMMAND [flags] [arguments]
//
// Run "suri help" for the commands and "suri help COMMAND" for their flags.
//
// The exit status is 0 on success, 1 when the work failed, 2 when the command
// line was wrong and 130 after an interrupt.
package main
