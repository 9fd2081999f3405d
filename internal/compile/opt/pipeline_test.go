package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLoopsThatLoadAndComputeArePipelined(t *testing.T) {
	p := pass{"cuda", "pipeline"}
	assert.Contains(t, p.changes(t, "columnSums"), "by 1 pipelined {")
	p.leavesAlone(t, "inclusive", "gathersAfterATest", "gathersBetweenBarriers")
}
