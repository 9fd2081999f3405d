package suri_test

import (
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

// layers is the order of docs/architecture.md. A package belongs to the entry that is its longest prefix.
var layers = []string{
	"internal/runtime/kernel", "internal/runtime/driver", "event", "internal/runtime/engine", "stream", "internal/runtime/thread", "acc/device", "acc",
	"acc/abi", "internal/runtime/executor", "acc/cpu", "internal/cuda/nvrtc", "acc/cuda", "acc/auto", "acc/acctest",
	"kernels", "embedding/internal/pebbleopt", "embedding/store", "embedding",
	"internal/compile", "cmd/surigen", "cmd/suri/internal/train", "cmd/suri",
}

// layerOf returns -1 for a package that is in no layer, such as a small helper.
func layerOf(path string) int {
	best := -1
	for i, layer := range layers {
		if strings.HasPrefix(path+"/", module+layer+"/") && (best < 0 || len(layer) > len(layers[best])) {
			best = i
		}
	}
	return best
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
		if strings.HasPrefix(path, module+"acc/internal/") { // for tests
			continue
		}
		for _, imported := range imports {
			if layerOf(path) >= 0 && layerOf(imported) > layerOf(path) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}

	for path, unwanted := range map[string][]string{
		"acc/auto":    {"pebble", "valkey", "x/tools"},
		"kernels":     {"pebble", "valkey", "x/tools", "acc/cpu", "acc/cuda"},
		"embedding":   {"pebble", "valkey", "x/tools", "acc/cpu", "acc/cuda"},
		"cmd/surigen": {"pebble", "valkey", "gorgonia"},
	} {
		require.NotEmpty(t, deps[module+path], path)
		for _, part := range unwanted {
			assert.False(t, slices.ContainsFunc(deps[module+path], func(p string) bool { return strings.Contains(p, part) }), "%s links %s", path, part)
		}
	}
}
