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

// upToLoaded has two versions, of which the host chooses the general one unless first is 0.
//
//suri:kernel
func upToLoaded(t *device.Thread, out, x []int32, first int) {
	if t.FirstInGrid() {
		n := int(out[0] & 63)
		for i := first; i != n; i++ {
			out[1] += x[n]
		}
	}
}

func TestGeneralVersionIsRightWhereTheFastOneWouldHaveDone(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		launchUpToLoaded(s, acc.Over(1), acctest.Upload(t, s, []int32{20, 0}), acctest.Alloc[int32](t, a, 5), 5)
		require.ErrorContains(t, s.Close(), "index 20 is out of range for length 5")
	})
}

func TestHostDecidesTheChecksThatArgumentsBound(t *testing.T) {
	p := pass{"cuda", "assume-checks"}
	assert.NotRegexp(t, `\tcheck`, p.changes(t, "stencil"))
	assert.Regexp(t, `unless suri_assumed\(\d+\), check \S+ < args.at.len\n.*\n\t+check \S+ < args.x.len`, p.changes(t, "gathers"), "a loaded index can be anything")
	assert.NotRegexp(t, `unless .* < args.x.len`, p.changes(t, "neighbour"), "no launch can show that the next element exists")
}
