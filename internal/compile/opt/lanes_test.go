package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASpreadingLoopWithoutObstaclesRunsInLanes(t *testing.T) {
	p := pass{"cpu", "lanes"}
	assert.Regexp(t, `(?s):= lanes\(.*for i .* over the launch {`, p.changes(t, "escapes"), "the loop stays, for the rounds that lanes leave")
	p.leavesAlone(t, "prints", "sumsLoosely")
}
