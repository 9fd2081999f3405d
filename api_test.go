//go:build !race

package suri_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/suri/suri/internal/testing/apilist"
)

var extendAPI = flag.Bool("extend-api", false, "add what is new to api.txt")

const apiHeader = `# The public API, which later releases keep. TestAPI fails if a line stops being true, or one is missing.
# To list what you have added: go test . -run TestAPI -extend-api
`

func publicPackages(t *testing.T) []*packages.Package {
	t.Helper()
	var paths []string
	for path := range dependencies(t) {
		if !notLibrary.MatchString(path) {
			paths = append(paths, path)
		}
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes}, paths...)
	require.NoError(t, err)
	require.Zero(t, packages.PrintErrors(loaded))
	return loaded
}

func TestAPI(t *testing.T) {
	var typed []*types.Package
	for _, p := range publicPackages(t) {
		typed = append(typed, p.Types)
		for _, path := range slices.Concat(p.GoFiles, p.IgnoredFiles) {
			requireSameInEveryBuild(t, path)
		}
	}
	facts := apilist.Of(typed)
	for i, fact := range facts {
		facts[i] = strings.TrimPrefix(fact, module) + "\n"
		assert.NotRegexp(t, `^\S*internal/`, facts[i], "users can reach an internal type")
	}

	text, err := os.ReadFile("api.txt")
	require.NoError(t, err)
	listed := slices.Collect(strings.Lines(strings.TrimPrefix(string(text), apiHeader)))
	require.Empty(t, without(listed, facts), "these were removed or changed, which breaks programs")
	if *extendAPI {
		require.NoError(t, os.WriteFile("api.txt", []byte(apiHeader+strings.Join(facts, "")), 0o644))
	} else {
		assert.Empty(t, without(facts, listed), "these are new; if they are meant to stay, list them with -extend-api")
	}
}

func without(all, some []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) }), "")
}

// requireSameInEveryBuild requires a file with a build constraint, such as cuda, to export nothing.
// One listing then serves every build.
func requireSameInEveryBuild(t *testing.T, path string) {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || !strings.Contains(string(source), "//go:build ") {
		return
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	ast.FileExports(file)
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && !ast.IsExported(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")) {
			continue
		}
		t.Errorf("%s has a build constraint, and exports something", path)
	}
}
