package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChecksInALineAreTestedAtOnce(t *testing.T) {
	p := pass{"cuda", "combine-checks"}
	assert.Regexp(t, `if !.* {\s+check i < args.x.len\s+check j < args.x.len\s+check k < args.x.len\s+fault 0, args.out.len\s+}`, p.changes(t, "corners"))
	p.leavesAlone(t, "chain", "apart")
}
