package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAKernelWithTilesIsToldTheBoundOfItsThreads(t *testing.T) {
	p := pass{"cuda", "bound-threads"}
	assert.Contains(t, p.changes(t, "scattersInABlock"), "__builtin_assume(suri_thread() < suri_threads())")
	p.leavesAlone(t, "scatters")
}
