package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWideAccessIsAlignedAsItsOffsetInARegionOrElseItsAddress(t *testing.T) {
	p := pass{"cuda", "alignment"}
	after := p.changes(t, "movesFourAtOnce")
	assert.Contains(t, after, "suri_load<array4_f32>(p, i * 4)")
	assert.Regexp(t, `suri_store\(p#\d, result, suri_address\(p#\d\)\)`, after)
	p.leavesAlone(t, "scatters")
}
