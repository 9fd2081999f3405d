package protocol

import (
	"runtime"
	"time"
)

// MPI has no call that sleeps until a message comes: its own waits spin. So a rank that waits
// for another keeps asking at first, then lets other work go between its questions, and at last
// naps. That makes it late by an eighth of the time that it has waited anyway, up to a limit.
const (
	spinFor    = 10 * time.Microsecond
	yieldFor   = 200 * time.Microsecond
	longestNap = time.Millisecond
)

// pause comes between two questions to a link, in a wait that has lasted so long. There is no
// nap while data is moving.
func pause(waited time.Duration, moving bool) {
	if waited < spinFor {
		return
	}
	runtime.Gosched()
	if moving || waited < yieldFor {
		yield()
	} else {
		nap(min(waited/8, longestNap))
	}
}
