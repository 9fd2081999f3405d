//go:build !race

package race

import "unsafe"

// Enabled reports whether this build has the race detector.
const Enabled = false

// Disable does nothing in this build.
func Disable() {}

// Enable does nothing in this build.
func Enable() {}

// Release does nothing in this build.
func Release(unsafe.Pointer) {}

// Acquire does nothing in this build.
func Acquire(unsafe.Pointer) {}
