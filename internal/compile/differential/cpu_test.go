//go:build !cuda

package differential_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/differential/randgo"
	"github.com/suri/suri/internal/compile/testmod"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/testing/hostcuda"
)

// compare builds the command and, unless that is all that was asked, returns what it prints.
func compare(t *testing.T, m *testmod.Module, result *compile.Result) string {
	t.Helper()
	if !*build && executor.BestLevel() < executor.AVX512 { // spare the C compiler what cannot run here
		for path, text := range result.Files {
			if bytes.Contains(text, []byte("body##_avx512}")) {
				m.Edit(path, "body##_avx512}", "0}")
			}
		}
	}
	m.MustGo("build", "-ldflags=-s -w", "-o", "compare", ".")
	if *build {
		t.SkipNow()
	}
	out, err := exec.CommandContext(t.Context(), m.Path("compare")).CombinedOutput()
	t.Logf("%s", finishedGang.ReplaceAll(out, nil))
	require.NoError(t, err, "run the test with -dir to see the programs")
	return string(out)
}

func TestNativeAndHostedCUDAAgreeWithGo(t *testing.T) {
	targets, hosted := "differential.Native()...", runtime.GOOS == "linux" && (hostcuda.Available() == nil || os.Getenv("CI") == "true")
	if hosted {
		targets = "append(differential.Native(), differential.Host)..."
	}
	m, result := generate(t, "", targets)
	out := compare(t, m, result)
	require.Contains(t, out, fmt.Sprintf("%d programs on go, native", *programs+*nests))
	require.NotContains(t, out, " 0 faulted")
	if hosted && *nests > 0 {
		require.Regexp(t, `on the host,(\D+[1-9]\d*){5}`, out, "some kind of variant never ran")
	}
	require.True(t, *programs == 0 || slices.ContainsFunc(result.Remarks, func(m diag.Message) bool {
		return strings.Contains(m.Text, "ready to vectorise") && !strings.Contains(m.Text, " 0 of")
	}), "no loop had its checks hoisted")
}

var divergent = flag.Int("divergent", 12, "how many programs with divergent control flow to try")

// report has a routine say when it has run all the rounds that it was given, or has found a fault itself.
const report = `#define suri_leave_lanes(next) \
	extern int dprintf(int, const char *, ...); \
	static int said[2]; \
	if ((next == hi_1 || suri_site >= 0) && !said[suri_site >= 0]++) dprintf(2, "<%s %d>", __func__, suri_site >= 0); \`

var finishedGang = regexp.MustCompile(`<(\w+)_lanes1_(\w+) ([01])>`)

func TestLanesAgreeWithGo(t *testing.T) {
	packages := make(map[string]string)
	for seed, left := *seed, *divergent; left > 0; seed, left = seed+1, left-12 {
		name := fmt.Sprint("divergent", seed)
		packages[name] = randgo.Divergent(name, seed, min(left, 12), make(randgo.Counts))
	}
	m, result := generateFrom(t, []group{{packages, []string{"rivals"}}}, "", "differential.Native()...")
	inLanes := 0
	for _, remark := range result.Remarks {
		require.NotContains(t, remark.Text, "not in lanes", remark.Format(filepath.Base))
		inLanes += strings.Count(remark.Text, "lanes with AVX-512")
	}
	require.Equal(t, *divergent, inLanes)
	for path, text := range result.Files {
		if definition := "#define suri_leave_lanes(next) \\"; bytes.Contains(text, []byte(definition)) {
			m.Edit(path, definition, report)
		}
	}
	out := compare(t, m, result)
	finished, faulted := make(map[string]int), 0
	for _, match := range finishedGang.FindAllStringSubmatch(out, -1) {
		if match[3] == "0" {
			finished[match[2]]++
		} else {
			faulted++
		}
	}
	require.Len(t, finished, int(executor.BestLevel())+1)
	for level, n := range finished {
		require.GreaterOrEqual(t, n, *divergent*3/4, "too few programs ran to their end in lanes at %s; the rest assumed too much", level)
	}
	require.Positive(t, faulted, "no lane faulted after a store")
}

func TestEveryDivergentConstructIsGenerated(t *testing.T) {
	counts := make(randgo.Counts)
	for seed := range uint64(2) {
		randgo.Divergent("p", seed+1, 12, counts)
	}
	seen := 0
	for name, count := range counts {
		if strings.HasPrefix(name, "lanes: ") {
			seen++
			require.Positive(t, count, name)
		}
	}
	require.Greater(t, seen, 20)
}
