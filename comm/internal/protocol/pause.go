package protocol

import (
	"runtime"
	"time"
)

// MPI has no call that sleeps until a message comes: its own waits spin. So a rank that waits
// for another asks again and again at first, and then between naps. They make it late by an
// eighth of the time that it has waited anyway, and by a millisecond at most.
const (
	eagerFor   = 200 * time.Microsecond
	longestNap = time.Millisecond
)

// pause comes between two questions to a link, in a wait that has lasted so long.
func pause(waited time.Duration) {
	runtime.Gosched()
	if waited < eagerFor {
		yield()
	} else {
		nap(min(waited/8, longestNap))
	}
}
