//go:build race

package device_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const runs = 100

// A reported race fails the test that it happens in, so the runs are made in a second process.
func TestRaceDetectorFindsEachPlantedBug(t *testing.T) {
	const marker = "runs with a report:"
	if os.Getenv("SURI_TEST_PLANT") != "" {
		a, reported := openSIMT(t), make([]int, bugs)
		for bug := range bugs {
			for range runs {
				before := runtime.RaceErrors()
				runRacy(t, a, bug)
				reported[bug] += min(runtime.RaceErrors()-before, 1)
			}
		}
		fmt.Println(marker, strings.Trim(fmt.Sprint(reported), "[]"))
		return
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SURI_TEST_PLANT=1", "GORACE=suppress_equal_stacks=0 suppress_equal_addresses=0 symbolize=0")
	output, _ := child.Output()
	_, counts, found := strings.Cut(string(output), marker)
	require.True(t, found, "%s", output)
	numbers := strings.NewReader(counts)
	for bug := range bugs {
		var reported int
		_, err := fmt.Fscan(numbers, &reported)
		require.NoError(t, err)
		t.Logf("bug %d: reported in %d of %d runs", bug, reported, runs)
		if bug == noBug {
			assert.Zero(t, reported)
		} else {
			assert.GreaterOrEqual(t, reported, 95, "bug %d", bug)
		}
	}
}
