package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySlotGroupsAreCutIntoUnrolledGroups(t *testing.T) {
	p := pass{"cpu", "strip-mine"}
	after := p.changes(t, "marksBits")
	assert.Regexp(t, `for group .*{\s+for member i64 := 0 to 32 by 1 unrolled {`, after)
	assert.Regexp(t, `for \S+ i64 := .*\* 32 to .* rolled {`, after, "the items after the last whole group")
	assert.NotContains(t, after, "in groups")
	p.leavesAlone(t, "marksBitsSingly")
}
