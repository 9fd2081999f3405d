package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLoopsThatGatherRunInBatches(t *testing.T) {
	p := pass{"cuda", "batch-gathers"}
	assert.Regexp(t, `(?s)unrolled.*for j \S+ := next to args.n by 1 rolled`, p.changes(t, "gathers"), "the loop itself does the rest")
	p.leavesAlone(t, "copies", "gathersBetweenBarriers")
}
