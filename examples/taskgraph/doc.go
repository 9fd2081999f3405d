// Taskgraph runs one graph of dependent tasks in two ways, and prints the
// processor time that each takes.
//
// The first is the way of many simulation codes: a master thread polls the events
// of running tasks, and starts those that have become ready. The second states the
// dependencies as waits between streams and does the host's share of each task in
// a host function, so nothing runs on the host but that.
//
//	go run ./examples/taskgraph
package main
