//go:build race

package racetest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Runs is how often Reports runs each program.
const Runs = 100

// Reports returns, for each program, in how many of its runs a race was reported. A report fails
// the test in which it happens, so the runs are made by the same test in a second process.
func Reports(t *testing.T, programs map[string]func()) map[string]int {
	t.Helper()
	const variable, marker = "SURI_TEST_PLANT", "runs with a report: "
	counts := make(map[string]int)
	if os.Getenv(variable) != "" {
		for name, program := range programs {
			for range Runs {
				before := runtime.RaceErrors()
				program()
				counts[name] += min(runtime.RaceErrors()-before, 1)
			}
		}
		text, err := json.Marshal(counts)
		require.NoError(t, err)
		fmt.Printf("%s%s\n", marker, text)
		t.SkipNow()
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1",
		"GORACE=suppress_equal_stacks=0 suppress_equal_addresses=0 symbolize=0 atexit_sleep_ms=0")
	output, _ := child.Output() // it fails, as it should
	_, text, _ := strings.Cut(string(output), marker)
	require.NoError(t, json.NewDecoder(strings.NewReader(text)).Decode(&counts), "%s", output)
	require.Len(t, counts, len(programs))
	t.Logf("reports in %d runs: %v", Runs, counts)
	return counts
}
