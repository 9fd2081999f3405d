package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoopLooksForFaultsOnlyBetweenRunsOfRounds(t *testing.T) {
	p := pass{"cuda", "watch-seldom"}
	assert.Regexp(t, `loop watching for faults {\s+for round .* rolled {`, p.changes(t, "skipsItsStep"))
	p.leavesAlone(t, "halves")
}
