package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const lastStride = `args.out.rank2.d1.stride`

func TestCPUHasAVersionForStridesOfOne(t *testing.T) {
	split, join := pass{"cpu", "split-strides"}, pass{"cpu", "join-strides"}
	fast := split.changes(t, "slopes")
	assert.NotContains(t, fast, lastStride)
	assert.NotContains(t, fast, "].rank3.d2.stride")
	both := join.changes(t, "slopes")
	assert.Contains(t, both, "* "+lastStride)
	assert.Contains(t, both, "args.in[1].rank3.d2.stride <= 1")
	split.leavesAlone(t, "stencil")
	join.leavesAlone(t, "stencil")
}
