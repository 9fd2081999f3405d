package opt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyShortLoopsOverAThreadsOwnArrayAreUnrolled(t *testing.T) {
	p := pass{"cuda", "registers"}
	after := p.changes(t, "unknownOutside")
	assert.Contains(t, after, "for j i64 := 0 to 5 by 1 unrolled {")
	assert.Equal(t, 1, strings.Count(after, "unrolled"))
	p.leavesAlone(t, "longArray", "fiveTaps")
}
