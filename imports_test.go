package suri_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/suri/suri/"

// notLibrary matches the path of a package that users do not import.
var notLibrary = regexp.MustCompile(`/(internal|cmd|bench|examples)(/|$)`)

// A part is a box in the diagram of docs/architecture.md.
type part struct {
	name   string
	layers string // folders, from the bottom up. A package is in the one that is its longest prefix
	uses   string // the parts that it may import, directly or not
}

var parts = []part{
	{"runtime", `internal/runtime event internal/runtime/engine stream acc/device internal/npy acc acc/abi
		internal/runtime/backend internal/runtime/executor internal/runtime/scratch`, ""},
	{"cuda-tooling", "internal/cuda", "runtime"},
	{"compiler", "internal/compile", "runtime"},
	{"back-ends", "acc/cpu acc/cuda acc/auto", "runtime cuda-tooling"},
	{"libraries", "acc/views kernels comm/internal comm comm/world embedding/internal/pebbleopt embedding/store embedding", "runtime"},
	{"programs", "cmd/surigen cmd/suri/internal cmd/suri examples", "runtime cuda-tooling compiler back-ends libraries"},
	{"test-support", `acc/acctest acc/internal embedding/store/storetest internal/testing
		internal/compile/testmod internal/compile/differential`, "runtime cuda-tooling compiler back-ends libraries"},
	{"benchmarks", "bench", "runtime cuda-tooling compiler back-ends libraries programs test-support"},
}

// layerOf returns the part of a package and its layer there, which is -1 if it has none.
func layerOf(path string) (in part, layer int) {
	layer, longest := -1, ""
	for _, p := range parts {
		for i, folder := range strings.Fields(p.layers) {
			if strings.HasPrefix(path+"/", module+folder+"/") && len(folder) > len(longest) {
				in, layer, longest = p, i, folder
			}
		}
	}
	return in, layer
}

// checkImports reports a package that is in no layer, and each import that points up or across.
func checkImports(path string, imports []string) (problems []string) {
	from, fromLayer := layerOf(path)
	if fromLayer < 0 {
		return []string{path + " is in no layer: add it to parts, and to docs/architecture.md"}
	}
	for _, imported := range imports {
		to, toLayer := layerOf(imported)
		if toLayer >= 0 && !slices.Contains(strings.Fields(from.uses), to.name) && (to != from || toLayer > fromLayer) {
			problems = append(problems, fmt.Sprintf("%s (%s) imports %s (%s)", path, from.name, imported, to.name))
		}
	}
	return problems
}

// dependencies returns all that each package imports, directly or not, in a build for CUDA.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-e", "-tags", "cuda", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Env = append(list.Environ(), "CGO_ENABLED=1")
	out, err := list.Output()
	require.NoError(t, err)
	deps := make(map[string][]string)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		deps[paths[0]] = paths[1:]
	}
	return deps
}

func TestImportsPointOneWay(t *testing.T) {
	deps := dependencies(t)
	for path, imports := range deps {
		if path+"/" != module { // which is only these tests and a comment
			assert.Empty(t, checkImports(path, imports))
		}
	}

	for path, unwanted := range map[string][]string{
		"acc/auto":    {"pebble", "valkey", "x/tools"},
		"kernels":     {"pebble", "valkey", "x/tools", "acc/cpu", "acc/cuda"},
		"comm":        {"x/tools", "acc/cpu", "acc/cuda"},
		"embedding":   {"pebble", "valkey", "x/tools", "acc/cpu", "acc/cuda"},
		"cmd/surigen": {"pebble", "valkey", "gorgonia"},
	} {
		require.NotEmpty(t, deps[module+path], path)
		for _, part := range unwanted {
			assert.False(t, slices.ContainsFunc(deps[module+path], func(p string) bool { return strings.Contains(p, part) }), "%s links %s", path, part)
		}
	}
}

func TestTheLayersForbidWhatTheyShould(t *testing.T) {
	assert.NotEmpty(t, checkImports(module+"internal/misc", nil))
	for from, to := range map[string]string{
		"event":                  "stream",
		"embedding/store/valkey": "embedding",
		"kernels/cache":          "acc/cpu",
		"internal/compile/opt":   "internal/cuda/nvrtc",
		"examples/heat":          "internal/testing/valkeytest",
	} {
		assert.NotEmpty(t, checkImports(module+from, []string{module + to}), "%s imports %s", from, to)
	}
}
