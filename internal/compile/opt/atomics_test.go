package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyScattersToABufferWhoseResultIsDroppedAreGathered(t *testing.T) {
	p := pass{"cuda", "gather-atomics"}
	assert.Contains(t, p.changes(t, "scatters"), "suri_atomic_gather_f32(")
	p.leavesAlone(t, "scattersAndReads", "scattersInABlock")
}
