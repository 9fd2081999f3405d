package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLanesLeaveToTheCCompilerWhatItSurelyVectorises(t *testing.T) {
	p := pass{"cpu", "lanes"}
	p.leavesAlone(t, "copies")
	assert.Contains(t, p.in(t, compiledWithout(t, "rivals"), "copies").After, ":= lanes(")
}
