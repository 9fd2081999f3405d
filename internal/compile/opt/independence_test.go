package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALoopOverManySlicesIsTestedForIndependence(t *testing.T) {
	p := pass{"cpu", "independence"}
	assert.Regexp(t, `version .*suri_apart.*{\s+for i .* independent {`, p.changes(t, "manySlices"))
	p.leavesAlone(t, "copies", "manySlicesCarried")
}
