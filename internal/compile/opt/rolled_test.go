package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALoopBetweenUnrolledOnesIsKeptRolled(t *testing.T) {
	p := pass{"cuda", "limit-unrolling"}
	assert.Regexp(t, `(?s)for round [^\n]* unrolled {.*for i [^\n]* rolled {.*for j [^\n]* unrolled {`, p.changes(t, "unknownBetween"))
	p.leavesAlone(t, "unknownOutside")
}
