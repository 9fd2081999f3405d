package testmod

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/race"
)

// OncePerSuite skips a test that runs the go command and so gains nothing from being repeated
// under the race detector or without cgo.
func OncePerSuite(tb testing.TB) {
	tb.Helper()
	if testing.Short() || race.Enabled || !executor.HasNative {
		tb.Skip("this test builds programs; it runs without -short and -race, and with cgo")
	}
	if _, err := exec.LookPath("go"); err != nil {
		tb.Skip("the compiler needs the go command")
	}
}

// A Module is a folder with a go.mod.
type Module struct {
	Dir string
	t   testing.TB
}

// New makes dir a module with the given path.
func New(tb testing.TB, dir, path string) *Module {
	tb.Helper()
	_, file, _, _ := runtime.Caller(0)
	suri := &Module{filepath.Join(filepath.Dir(file), "..", "..", ".."), tb}
	m := &Module{dir, tb}
	m.Write("go.sum", suri.Read("go.sum"))
	m.Write("go.mod", strings.Replace(suri.Read("go.mod"), load.Module, path, 1)+
		"\nrequire "+load.Module+" v0.0.0\n\nreplace "+load.Module+" => \""+filepath.ToSlash(suri.Dir)+"\"\n")
	return m
}

// Path returns where a file of m is. Like all the methods, it also takes what it has returned.
func (m *Module) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Dir, filepath.FromSlash(name))
}

// Read returns what a file holds.
func (m *Module) Read(name string) string {
	m.t.Helper()
	text, err := os.ReadFile(m.Path(name))
	require.NoError(m.t, err)
	return string(text)
}

// Write creates or replaces a file.
func (m *Module) Write(name, text string) {
	m.t.Helper()
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.Path(name)), 0o777))
	require.NoError(m.t, os.WriteFile(m.Path(name), []byte(text), 0o666))
}

// Extract writes the files of a txtar archive into the folder dir.
func (m *Module) Extract(archive, dir string) {
	m.t.Helper()
	parsed, err := txtar.ParseFile(archive)
	require.NoError(m.t, err)
	for _, f := range parsed.Files {
		m.Write(dir+"/"+f.Name, string(f.Data))
	}
}

// Edit replaces text that a file must hold.
func (m *Module) Edit(name, old, replacement string) {
	m.t.Helper()
	text := m.Read(name)
	require.Contains(m.t, text, old)
	m.Write(name, strings.Replace(text, old, replacement, 1))
}

// Generate does what surigen does, which must succeed.
func (m *Module) Generate(patterns ...string) *compile.Result {
	m.t.Helper()
	return m.GenerateWith(compile.Options{Verify: true}, patterns...)
}

// GenerateWith is Generate with options.
func (m *Module) GenerateWith(options compile.Options, patterns ...string) *compile.Result {
	m.t.Helper()
	result, err := options.Generate(m.Dir, patterns...)
	require.NoError(m.t, err)
	for _, message := range result.Errors {
		m.t.Error(message.Format(filepath.ToSlash))
	}
	if len(result.Errors) > 0 {
		m.t.FailNow()
	}
	require.NoError(m.t, result.Files.Write())
	return result
}

// TypeErrors returns what Go's type checker says of the packages that match patterns, by folder.
// That takes a fraction of the time that building many small packages does.
func (m *Module) TypeErrors(patterns ...string) map[string][]string {
	m.t.Helper()
	config := &packages.Config{Dir: m.Dir, Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "CGO_ENABLED=0")}
	loaded, err := packages.Load(config, patterns...)
	require.NoError(m.t, err)
	found := make(map[string][]string)
	for _, p := range loaded {
		for _, e := range p.Errors {
			found[filepath.Base(p.Dir)] = append(found[filepath.Base(p.Dir)], e.Error())
		}
	}
	return found
}

// Go runs the go command in m, and returns all that it printed.
func (m *Module) Go(args ...string) (string, error) {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir, cmd.Env = m.Dir, append(os.Environ(), "GOWORK=off", "GOAMD64=v1")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// MustGo is Go for a command that must succeed.
func (m *Module) MustGo(args ...string) string {
	m.t.Helper()
	out, err := m.Go(args...)
	require.NoError(m.t, err, "go %s\n%s", strings.Join(args, " "), out)
	return out
}
