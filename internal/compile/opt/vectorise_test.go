package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASumIsSplitOnlyIfItsOrderIsFree(t *testing.T) {
	p := pass{"cpu", "vectorise"}
	after := p.changes(t, "sumsLoosely")
	assert.Regexp(t, `as vectors {[^}]*sum_parts\[lane\] = sum_parts\[lane\] \+ v`, after)
	assert.Contains(t, after, "sum = sum + suri_total_f32(&sum_parts[0])")
	p.leavesAlone(t, "sumsInOrder")
}
