package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoopWhoseEndsMoveTogetherGetsAConstantCount(t *testing.T) {
	p := pass{"cuda", "fix-trips"}
	assert.Regexp(t, `if .* < .* {\s+for \S+ i64 := 0 to 3 by 1 {`, p.changes(t, "window"))
	p.leavesAlone(t, "inclusive", "gathers")
}
