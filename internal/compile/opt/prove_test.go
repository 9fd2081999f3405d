package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChecksThatCannotFailAreRemoved(t *testing.T) {
	for _, p := range []pass{{"cpu", "prove-checks"}, {"cuda", "prove-checks"}} {
		assert.NotContains(t, p.changes(t, "clamped"), "check")
		p.leavesAlone(t, "offByOne", "wrapsRound", "chain")
	}
}
