package opt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLargeVariablesShareMemoryOnlyIfTheyMust(t *testing.T) {
	p := pass{"cuda", "stack-slots"}
	assert.Equal(t, 2, strings.Count(p.changes(t, "largeInTurn"), "(frame) = array65536_i32{}"))
	p.leavesAlone(t, "largeAlone")
}

func TestVariablesThatAreLiveTogetherGetSlotsApart(t *testing.T) {
	after := pass{"cuda", "stack-slots"}.changes(t, "largeTogether")
	assert.Contains(t, after, "(frame) = array16384_i32{}")
	assert.Contains(t, after, "(frame + 8192) = array16384_i32{}", "in words of 8 bytes")
}
