package compile_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/testmod"
)

var update = flag.Bool("update", false, "rewrite the messages that testdata/errors expects")

// messages returns the errors of a run in m that stand in the folder dir, as surigen prints them there.
func messages(m *testmod.Module, result *compile.Result, dir string) string {
	relative := func(path string) string {
		return filepath.ToSlash(strings.TrimPrefix(path, m.Path(dir)+string(filepath.Separator)))
	}
	var text strings.Builder
	for _, message := range result.Errors {
		if !filepath.IsAbs(relative(message.Pos.Filename)) {
			text.WriteString(message.Format(relative) + "\n")
		}
	}
	return text.String()
}

// Each archive holds a package with many mistakes, and in its last file what must be said of them.
// One run compiles them all.
func TestErrors(t *testing.T) {
	paths, err := filepath.Glob("testdata/errors/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	m := testmod.New(t, t.TempDir(), "example.com/m")
	folder := func(path string) string { return strings.TrimSuffix(filepath.Base(path), ".txtar") }
	for _, path := range paths {
		m.Extract(path, folder(path))
	}
	result, err := compile.Generate(m.Dir, "./...")
	require.NoError(t, err)
	require.Empty(t, result.Files)

	for _, path := range paths {
		t.Run(folder(path), func(t *testing.T) {
			got := messages(m, result, folder(path))
			if *update {
				archive, err := txtar.ParseFile(path)
				require.NoError(t, err)
				archive.Files[len(archive.Files)-1].Data = []byte(got)
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o666))
				return
			}
			assert.Equal(t, m.Read(folder(path)+"/errors"), got)
		})
	}
}

func TestSyntaxErrorsComeAlone(t *testing.T) {
	m := testmod.New(t, t.TempDir(), "example.com/m")
	m.Write("k.go", kernelFile("m", "//suri:kernel\nfunc k(t *device.Thread) { helper() }"))
	m.Write("helper.go", "package m\n\nfunc helper() { x := }\n")
	result, err := compile.Generate(m.Dir, ".")
	require.NoError(t, err)
	require.Equal(t, "helper.go:3:22: syntax error: expected operand, found '}'\n", messages(m, result, "."))
}

// kernelFile returns a file that imports package device.
func kernelFile(pkg, decls string) string {
	return "package " + pkg + "\n\nimport \"github.com/suri/suri/acc/device\"\n\n" + decls + "\n"
}
