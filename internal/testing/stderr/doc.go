// Package stderr lets a test read what Go's println and a kernel's write.
package stderr
