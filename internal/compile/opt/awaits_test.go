package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAwaitsAreRelaxedInAKernelThatPublishesNothing(t *testing.T) {
	p := pass{"cuda", "relax-awaits"}
	after := p.changes(t, "awaitsValues")
	assert.Contains(t, after, "suri_await_relaxed_i32(")
	assert.Contains(t, after, "suri_await_relaxed_u64(")
	p.leavesAlone(t, "scatters")
}

// A Publish counts wherever it stands, and whatever word it sets.
func TestEveryAwaitAcquiresInAKernelThatPublishes(t *testing.T) {
	p := pass{"cuda", "relax-awaits"}
	p.leavesAlone(t, "awaitsThenPublishes", "publishesInAHelper")
	assert.Contains(t, p.on(t, "awaitsThenPublishes").After, "suri_await_i32(")
	assert.Regexp(t, `(?s)suri_await_u64\(.*suri_await_i32\(`, p.on(t, "publishesInAHelper").After)
}
