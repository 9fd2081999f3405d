package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/testmod"
)

const source = `package m

import (
	"github.com/suri/suri/acc/device"

	"example.com/m/lib"
)

//suri:kernel
func scale(t *device.Thread, x []int) {
	for i := range t.Grid(len(x)) {
		x[i] = lib.Scale(x[i])
	}
}
`

// module makes a module with a kernel, and enters it.
func module(t *testing.T) *testmod.Module {
	t.Helper()
	m := testmod.New(t, t.TempDir(), "example.com/m")
	m.Write("k.go", source)
	m.Write("lib/lib.go", "package lib\n\nfunc Scale(x int) int { return 2 * x }\n")
	t.Chdir(m.Dir)
	return m
}

// surigen runs the command, which must exit with the given code, and returns all that it printed.
func surigen(t *testing.T, code int, args ...string) string {
	t.Helper()
	var out strings.Builder
	require.Equal(t, code, run(args, &out, &out), out.String())
	return out.String()
}

// tree returns the files and folders below the current one, with their sizes and times.
func tree(t *testing.T) map[string]string {
	t.Helper()
	entries := make(map[string]string)
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, d fs.DirEntry, err error) error {
		if entries[path] = ""; err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err == nil {
			entries[path] = info.ModTime().String()
		}
		return err
	}))
	return entries
}

func TestCheckFindsStaleCodeAndWritesNothing(t *testing.T) {
	m := module(t)
	assert.Contains(t, surigen(t, 1, "-check"), "suri_gen.go is stale; run go generate")
	assert.NoFileExists(t, "suri_gen.go")

	assert.Empty(t, surigen(t, 0))
	m.Write("suri_gen.go", strings.ReplaceAll(m.Read("suri_gen.go"), "\n", "\r\n"))
	assert.Empty(t, surigen(t, 0, "-check", "./..."))

	m.Edit("lib/lib.go", "2 * x", "3 * x")
	before := tree(t)
	assert.Contains(t, surigen(t, 1, "-check"), "cuda.cu is stale")
	assert.Equal(t, before, tree(t))
}

func TestASecondRunTouchesNothing(t *testing.T) {
	module(t)
	surigen(t, 0)
	before := tree(t)
	assert.Equal(t, "k.go:11:2: loop: 0 of 0 checks hoisted; ready to vectorise\nk.go:11:2: on a GPU: no checks; loads for 4 rounds at once\n", surigen(t, 0, "-v"))
	assert.Equal(t, before, tree(t))
}

func TestOutputGoesWithItsKernels(t *testing.T) {
	m := module(t)
	m.Write("lib/lib_test.go", "package lib_test\n")
	m.Write("tests/doc_test.go", "package tests\n")
	before := tree(t)
	delete(before, "k.go")
	m.Write("lib/k_test.go", strings.Replace(source, "package m", "package lib_test", 1))
	m.Write("tests/k_test.go", strings.Replace(source, "package m", "package tests", 1))
	surigen(t, 0, "./...")
	for _, name := range []string{"suri_gen.go", "lib/suri_gen_x_test.go", "tests/suri_gen_test.go"} {
		require.FileExists(t, name)
	}

	for _, name := range []string{"k.go", "lib/k_test.go", "tests/k_test.go"} {
		require.NoError(t, os.Remove(name))
	}
	assert.Contains(t, surigen(t, 1, "-check", "./..."), "suri_gen_test.go is stale")
	surigen(t, 0, "./...")
	assert.Equal(t, before, tree(t))
}

func TestAnErrorChangesNoFile(t *testing.T) {
	m := module(t)
	surigen(t, 0)
	m.Edit("lib/lib.go", "return", "print(); return")
	before := tree(t)
	assert.Regexp(t, `^lib.lib\.go:3:25: a kernel cannot call print; .*\n\tk\.go:12:10: Scale is called from scale\n$`, surigen(t, 1))
	assert.Equal(t, before, tree(t))
}

func TestAUsersFileIsNeverReplaced(t *testing.T) {
	m := module(t)
	m.Write("suri_gen.go", "package m\n")
	m.Write("lib/suri_gen.go", "package lib\n")
	before := tree(t)
	assert.Contains(t, surigen(t, 1, "./..."), "suri_gen.go was not written by surigen")
	assert.Empty(t, surigen(t, 0, "./lib"))
	assert.Equal(t, before, tree(t))
}

func TestBadCommandLines(t *testing.T) {
	module(t)
	assert.Contains(t, surigen(t, 0, "-help"), "Usage: surigen")
	assert.Contains(t, surigen(t, 2, "-unknown"), "Usage: surigen")
	assert.Contains(t, surigen(t, 2, ".", "-check"), "flags come before packages")
	assert.Contains(t, surigen(t, 2, "-env", "."), "-env takes no")
	assert.Contains(t, surigen(t, 1, "./absent"), "directory not found")
	assert.Contains(t, surigen(t, 1, "k.go"), "name packages, not files")
	assert.Contains(t, surigen(t, 1, "golang.org/x/sync/errgroup"), "belongs to a dependency")
	assert.NoFileExists(t, "suri_gen.go")
}

func TestPassesAreListedAndTheOptionalOnesCanBeDisabled(t *testing.T) {
	m := module(t)
	assert.Subset(t, strings.Split(surigen(t, 0, "-passes"), "\n"), []string{"pointers", "prove-checks", "narrow"})
	assert.Contains(t, surigen(t, 2, "-passes", "."), "-passes takes no")
	assert.Contains(t, surigen(t, 2, "-disable", "absent"), `there is no pass "absent"`)
	assert.Contains(t, surigen(t, 2, "-disable", "pointers"), "the pass pointers is required")
	assert.NoFileExists(t, "suri_gen.go")

	surigen(t, 0, "-disable", "narrow", "-disable", "restrict")
	assert.NotRegexp(t, `\(ix\)args|SURI_RESTRICT buffer`, m.Read("internal/surigen/cuda.cu"))
	surigen(t, 0)
	assert.Regexp(t, `(?s)SURI_RESTRICT buffer.*\(ix\)args`, m.Read("internal/surigen/cuda.cu"))
}

func TestDumpShowsTheIRAfterEachPassThatRuns(t *testing.T) {
	m := module(t)
	surigen(t, 0, "-dump", "ir", "-disable", "narrow")
	assert.Contains(t, m.Read("ir/m.scale/cpu-00-lower.ir"), "kernel m.scale for cpu {")
	for pass := range strings.FieldsSeq(surigen(t, 0, "-passes")) {
		dumps, err := filepath.Glob("ir/m.scale/*-[0-9][0-9]-" + pass + ".ir")
		require.NoError(t, err)
		assert.Equal(t, pass == "narrow", len(dumps) == 0, pass)
	}
	assert.FileExists(t, "suri_gen.go")
}
