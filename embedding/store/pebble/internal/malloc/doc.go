// Package malloc has the C allocator, from which Pebble takes its buffers and
// cached blocks, give freed memory back to the system.
//
// glibc keeps a heap for each thread, and a freed block serves only the heap
// that it came from. Goroutines move between threads, so in time every heap
// grows to the largest share that it ever had, and together they reach several
// times what is in use. With another allocator, or without cgo, the package
// does nothing.
package malloc
