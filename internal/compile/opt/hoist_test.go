package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/hostcuda"
)

func TestALoopWithLinearIndicesGetsAVersionWithoutChecks(t *testing.T) {
	p := pass{"cpu", "hoist-checks"}
	assert.Regexp(t, `version .* {\s+for .* {\s+\*.* = 1\s+}\s+}\s+else {\s+for .* rolled {\s+.*check`, p.changes(t, "inclusive"))
	p.leavesAlone(t, "halves")
}

func TestAGPURehearsesTheChecksInPlaceOfASecondVersion(t *testing.T) {
	assert.Regexp(t, `if !.* {\s+for .* rolled {\s+.*check i < args.x.len\s+}\s+}\s+for .* {\s+\*.* = 1\s+}`, pass{"cuda", "hoist-checks"}.changes(t, "inclusive"))
	pass{"cuda", "hoist-checks"}.leavesAlone(t, "halves", "gathersBetweenBarriers")
}

// flagged makes its check only in the rounds that set a variable.
//
//suri:kernel
func flagged(t *device.Thread, x []int32, n, from int, usual bool) {
	if !t.FirstInGrid() {
		return
	}
	for i := range n {
		wanted := usual
		if i >= from {
			wanted = !usual
		}
		if wanted {
			x[i]++
		}
	}
}

func TestChecksUnderAVariableOfTheRoundFaultExactlyWhenGoDoes(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, x := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 3)
		launchFlagged(s, acc.Over(1), x, 9, 2, true)
		require.Equal(t, []int32{1, 1, 0}, acctest.Download(t, s, x))
		launchFlagged(s, acc.Over(1), x, 9, 2, false)
		require.ErrorContains(t, s.Close(), "index 3 is out of range for length 3")
	})
}
