package cgen

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMergedInstancesPreprocessToTheirOwnTokens(t *testing.T) {
	if _, err := exec.LookPath("cpp"); err != nil {
		t.Skip(err)
	}
	preprocess := func(source string) string {
		cmd := exec.CommandContext(t.Context(), "cpp", "-P")
		cmd.Stdin = strings.NewReader("#define WRAP(T) wrap_##T\n#define ADD(T) WRAP(T)\n#define twice(x) x x\n" + source)
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.Join(strings.Fields(string(out)), "")
	}
	alike := strings.Repeat("same += 1;\n", 30)
	var instances []Kernel
	for _, source := range []string{
		"f32 x = 0x1.8p-01f;\nADD(i32);\nWRAP(i32);\ntwice(a);\n" + alike + "only(first);\n}",
		"f64 x = 1.5;\nADD(i64);\nWRAP(i64);\nonce(a);\nx = -x;\n" + alike + "}",
		"f64 x = (f64)y;\nADD(i64);\nWRAP(i64);\nx = -y;\n" + alike + "only(last);\n}",
	} {
		var k Kernel
		for text := range strings.SplitSeq(source, "\n") {
			k.lines = append(k.lines, line{text: text})
		}
		instances = append(instances, k)
	}
	merged := text(merge(instances, func(k Kernel) []line { return k.lines }))
	assert.Equal(t, 30, strings.Count(merged, "same"))
	for i, k := range instances {
		assert.Equal(t, preprocess(text(k.lines)), preprocess(pick(i, len(instances))+merged))
	}
}
