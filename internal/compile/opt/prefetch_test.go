package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoadThatWaitsForAGathersCheckIsPrefetchedOnceItIsChecked(t *testing.T) {
	p := pass{"cuda", "prefetch"}
	assert.Regexp(t, `check k < args.weights.len\s+suri_prefetch\(args.weights.data \+ k`, p.changes(t, "weighted"))
	p.leavesAlone(t, "copies", "chain")
}
