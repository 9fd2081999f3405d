package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostMayEndALoopOverTheLaunchAfterOneRound(t *testing.T) {
	p := pass{"cuda", "single-round"}
	assert.Regexp(t, `if suri_assumed\(\d+\) {\s+exit block\s+}\s+}\s+}\s+}\s+$`, p.changes(t, "numbered"))
	p.leavesAlone(t, "loadedExtent", "inclusive")
}
