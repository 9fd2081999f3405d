package hostcuda

import (
	"os"
	"runtime"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

// ForTest returns an accelerator that is closed when t ends. Where there can be none it skips t,
// unless that is Linux under CI.
func ForTest(t *testing.T) acc.Accelerator {
	t.Helper()
	if err := Available(); err != nil && (os.Getenv("CI") != "true" || runtime.GOOS != "linux") {
		t.Skip(err)
	}
	return acctest.Open(t, acctest.Target{Name: "host", Open: func() (acc.Accelerator, error) { return Open(nil) }})
}

// Run is [acctest.Run], with one more subtest on the host's CUDA.
func Run(t *testing.T, test func(t *testing.T, a acc.Accelerator)) {
	t.Helper()
	acctest.Run(t, test)
	t.Run("host", func(t *testing.T) { test(t, ForTest(t)) })
}
