package opt_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/testmod"
)

var compileOnce = sync.OnceValues(func() (*compile.Result, error) {
	return compile.Options{Verify: true, Dump: "dumps"}.Generate("", "./testdata/kernels")
})

// compiled returns what the compiler makes of the kernels in testdata.
func compiled(t *testing.T) *compile.Result {
	t.Helper()
	testmod.OncePerSuite(t)
	result, err := compileOnce()
	require.NoError(t, err)
	require.Empty(t, result.Errors)
	return result
}

// compiledWithout is compiled, with an optional pass left out.
func compiledWithout(t *testing.T, pass string) *compile.Result {
	t.Helper()
	testmod.OncePerSuite(t)
	result, err := compile.Options{Disable: []string{pass}, Dump: "dumps"}.Generate("", "./testdata/kernels")
	require.NoError(t, err)
	require.Empty(t, result.Errors)
	return result
}

// tuning returns a field of opt.Tuning, as a kernel's launcher has it.
func tuning(t *testing.T, result *compile.Result, kernel, field string) int {
	t.Helper()
	var launchers []byte
	for path, text := range result.Files {
		if filepath.Base(path) == "suri_gen.go" {
			launchers = text
		}
	}
	found := regexp.MustCompile(`"kernels\.` + kernel + `", Index: \d+,.* ` + field + `: (\d+)`).FindSubmatch(launchers)
	require.NotNil(t, found, kernel)
	n, err := strconv.Atoi(string(found[1]))
	require.NoError(t, err)
	return n
}

// A pass is one for a target, as it works on the kernels in testdata.
type pass struct{ target, name string }

func (p pass) on(t *testing.T, kernel string) testmod.Step {
	t.Helper()
	return p.in(t, compiled(t), kernel)
}

func (p pass) in(t *testing.T, result *compile.Result, kernel string) testmod.Step {
	t.Helper()
	all := testmod.Steps(result.Dumps)
	i := slices.IndexFunc(all, func(s testmod.Step) bool {
		return s.Kernel == "kernels."+kernel && s.Target == p.target && s.Pass == p.name
	})
	require.NotEqual(t, -1, i, "%v did not run on %s", p, kernel)
	return all[i]
}

// changes returns the IR that p makes of a kernel, which must be new.
func (p pass) changes(t *testing.T, kernel string) string {
	t.Helper()
	step := p.on(t, kernel)
	assert.NotEqual(t, step.Before, step.After, "%v left %s alone", p, kernel)
	return step.After
}

func (p pass) leavesAlone(t *testing.T, kernels ...string) {
	t.Helper()
	for _, kernel := range kernels {
		step := p.on(t, kernel)
		assert.Equal(t, step.Before, step.After, "%v changed %s", p, kernel)
	}
}
