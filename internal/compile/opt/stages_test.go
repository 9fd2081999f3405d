package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABatchTestsItsIndicesBeforeItLoadsAndLoadsBeforeItStores(t *testing.T) {
	assert.Regexp(t, `(?s)\] = \*\(args.at.data.*?if !passed {\s+exit.*?\] = \*\(args.x.data.*?unrolled.*?\*\(args.out.data`,
		pass{"cuda", "batch-gathers"}.changes(t, "gathersAndStores"))
}

func TestALoadOvertakesOnlyWhatCannotChangeIt(t *testing.T) {
	p := pass{"cuda", "batch-gathers"}
	assert.Contains(t, p.changes(t, "gathersAndStores"), "suri_assumed(0)")
	assert.NotContains(t, p.changes(t, "gathers"), "suri_assumed(0)")
	p.leavesAlone(t, "gathersWhatItStores", "gathersAfterATest")
}
