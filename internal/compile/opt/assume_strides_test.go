package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostDecidesWhichStridesAreOne(t *testing.T) {
	p := pass{"cuda", "assume-strides"}
	assert.Regexp(t, `suri_choose_i64\(suri_assumed\(\d+\), 1, `+lastStride, p.changes(t, "slopes"))
	p.leavesAlone(t, "stencil")
}
