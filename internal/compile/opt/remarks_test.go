package opt_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/compile"
)

func TestRemarksSayWhatBecameOfEachLoop(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the compiler needs the go command")
	}
	result, err := compile.Generate(".", ".")
	require.NoError(t, err)
	var all strings.Builder
	for _, m := range result.Remarks {
		all.WriteString(m.Format(filepath.Base) + "\n")
	}
	for _, want := range []string{
		`levels_test.go:\d+:2: loop: 4 of 4 checks hoisted; ready to vectorise`,
		`levels_test.go:\d+:2: loop: 0 of 0 checks hoisted; not vectorised: Go fixes the order of the sum in serial; range over t.Lanes`,
		`remarks_test.go:\d+:2: loop: 0 of 0 checks hoisted; not vectorised: where line \d+ stores depends on data`,
		`watch_test.go:\d+:2: loop: 0 of 1 checks hoisted; not vectorised: it does not count by a fixed step`,
		`remarks_test.go:\d+:2: loop: 0 of 0 checks hoisted; not vectorised: it holds another loop`,
		`loops_test.go:\d+:2: loop: 0 of 1 checks hoisted; not vectorised: the check on line \d+ depends on data`,
	} {
		require.Regexp(t, want, all.String())
	}
	require.NotRegexp(t, `batch_test.go.*another loop`, all.String(), "Grid2 is one loop")
}

//suri:kernel
func nested(_ *device.Thread, out []int64, n uint8) {
	var own [40]int64
	for round := range 10 {
		for i := range int(n % 24) {
			for j := range 5 {
				own[i+j] += own[round] + 1
			}
		}
	}
	out[0] = own[n%32]
}

func TestLoopBetweenUnrolledOnesStaysRolledOnAGPU(t *testing.T) {
	require.Regexp(t, `UNROLL\(\)\s+for \(i64 round_1(?s:.*)ROLLED\s+for \((i64|ix) i_\d+ (?s:.*)UNROLL\(\)\s+for \(i64 j_\d`, registered(suriKernel_nested).CUDASource())
}

//suri:kernel
func tally(_ *device.Thread, counts [][256]int32, bytes []uint8) {
	own := &counts[0]
	for _, b := range bytes {
		own[b]++
	}
}
