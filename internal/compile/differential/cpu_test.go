//go:build !cuda

package differential_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/runtime/executor"
)

func TestNativeAgreesWithGo(t *testing.T) {
	m, result := generate(t, "", "differential.Native()...")
	if !*build && executor.BestLevel() < executor.AVX512 { // spare the C compiler what cannot run here
		for path, text := range result.Files {
			if bytes.Contains(text, []byte("body##_avx512}")) {
				m.Edit(path, "body##_avx512}", "0}")
			}
		}
	}
	m.MustGo("build", "-ldflags=-s -w", "-o", "compare", ".")
	if *build {
		return
	}
	out, err := exec.CommandContext(t.Context(), m.Path("compare")).CombinedOutput()
	t.Logf("%s", out)
	require.NoError(t, err, "run the test with -dir to see the programs")
	require.Contains(t, string(out), fmt.Sprintf("%d programs on go, native", *programs))
	require.NotContains(t, string(out), " 0 faulted")
	require.True(t, slices.ContainsFunc(result.Remarks, func(m diag.Message) bool {
		return strings.Contains(m.Text, "ready to vectorise") && !strings.Contains(m.Text, " 0 of")
	}), "no loop had its checks hoisted")
}
