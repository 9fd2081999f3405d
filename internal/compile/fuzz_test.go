package compile_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/testmod"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed for mutants")
	mutants = flag.Int("mutants", 300, "how many mutants to try")
)

// The compiler must explain or accept each mutant of testdata/corpus, and what it accepts must
// build as Go and as C. This is no Fuzz function because mutants must share a run of the compiler,
// most of which goes on asking the go command.
func TestFuzzWithMutatedSource(t *testing.T) {
	testmod.OncePerSuite(t)
	t.Parallel()
	paths, err := filepath.Glob("testdata/corpus/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	m := testmod.New(t, t.TempDir(), "example.com/m")
	random := rand.New(rand.NewPCG(*seed, 0))
	accepted := make(map[string]bool)
	for i := range *mutants {
		source, err := os.ReadFile(paths[i%len(paths)])
		require.NoError(t, err)
		for range min(i/len(paths), 1+random.IntN(2)) { // the first of each stays as it is
			source = mutate(random, source)
		}
		name := fmt.Sprint("p", i)
		m.Write(name+"/k.go", string(source))
		accepted[name] = true
	}

	result, err := compile.Generate(m.Dir, "./...")
	require.NoError(t, err)
	for _, message := range result.Errors {
		require.True(t, strings.HasPrefix(message.Pos.Filename, m.Dir), "misplaced: %s", message.Format(filepath.ToSlash))
		assert.NotRegexp(t, "not allowed in a kernel|not made of numbers|%!", message.Text, "line %d of\n%s", message.Pos.Line, m.Read(message.Pos.Filename))
		delete(accepted, filepath.Base(filepath.Dir(message.Pos.Filename)))
	}
	for i := range paths {
		require.True(t, accepted[fmt.Sprint("p", i)], "%s is refused", paths[i])
	}
	t.Logf("%d of %d mutants accepted", len(accepted), *mutants)
	requireBuild(t, m, accepted)
}

// requireBuild generates the given packages and checks their Go and C.
func requireBuild(t *testing.T, m *testmod.Module, packages map[string]bool) {
	t.Helper()
	patterns := func() (list []string) {
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			list = append(list, "./"+name)
		}
		return list
	}
	for path, text := range m.Generate(patterns()...).Files {
		if filepath.Ext(path) == ".c" && text != nil {
			out, err := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-Werror=implicit-function-declaration",
				"-Werror=incompatible-pointer-types", "-Werror=int-conversion", path).CombinedOutput()
			assert.NoError(t, err, "%s\n%s", out, m.Read(filepath.Join(path, "../../../k.go")))
		}
	}
	for name, errs := range m.TypeErrors(patterns()...) {
		for _, text := range errs {
			// A mutant may be wrong in what no kernel uses.
			assert.NotContains(t, text, "suri_gen", m.Read(name+"/k.go"))
		}
	}
}
