package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAtomicsThatNoOtherThreadCanReachBecomePlain(t *testing.T) {
	cpu, gpu := pass{"cpu", "pointers"}, pass{"cuda", "pointers"}
	assert.NotContains(t, gpu.changes(t, "countsInPrivate"), "suri_atomic")
	assert.NotContains(t, cpu.changes(t, "scattersInABlock"), "suri_atomic", "a block is one thread there")
	gpu.leavesAlone(t, "scatters", "scattersInABlock")
	cpu.leavesAlone(t, "scatters")
}

func TestAVariableWhoseAddressOutlivesItsBlockMovesToTheTop(t *testing.T) {
	assert.Regexp(t, `(?s)\n\tinner i32 := 0\n.*\n\t\tinner = `, pass{"cuda", "pointers"}.changes(t, "outlivesItsBlock"))
}
