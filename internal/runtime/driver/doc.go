// Package driver defines what a back end implements.
//
// A driver moves bytes and runs kernels. Order, host functions, events,
// failure and the lifetime of buffers are the business of package engine,
// which calls a queue from one goroutine at a time and passes it only
// arguments that it has checked.
package driver
