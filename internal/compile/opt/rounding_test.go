package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARoundingIsGuardedOnlyIfItMayBeWidenedAgain(t *testing.T) {
	p := pass{"cpu", "keep-rounding"}
	assert.Regexp(t, `f64\(f32\(.*\) \+ suri_minus_zero\(\)\)`, p.changes(t, "roundsAndWidens"))
	p.leavesAlone(t, "onlyRounds", "roundsLoosely")
}
