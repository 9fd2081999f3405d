package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBuffersGetPointersOfTheirOwn(t *testing.T) {
	p := pass{"cuda", "restrict"}
	assert.NotContains(t, p.changes(t, "copies"), "*(args.")
	p.leavesAlone(t, "chooses") // which buffer it reads is not known
}

func TestWhatOtherThreadsWriteIsNotRestricted(t *testing.T) {
	after := pass{"cuda", "restrict"}.changes(t, "apart")
	assert.Contains(t, after, ":= args.at.data")
	assert.NotContains(t, after, ":= args.x.data")
}
