//go:build race

// Package race tells the race detector which orderings a GPU would give, and hides the rest.
// Without -race every function does nothing.
package race

import (
	"runtime"
	"unsafe"
)

// Enabled reports whether this build has the race detector.
const Enabled = true

// Disable makes the detector ignore the calling goroutine's synchronisation until Enable.
// Its memory accesses are still checked.
func Disable() { runtime.RaceDisable() }

// Enable undoes Disable.
func Enable() { runtime.RaceEnable() }

// Release orders what the caller has done before what follows any later Acquire of p.
func Release(p unsafe.Pointer) { runtime.RaceReleaseMerge(p) }

// Acquire is the other half of Release.
func Acquire(p unsafe.Pointer) { runtime.RaceAcquire(p) }
