package suri_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goBlock   = regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	codeSpan  = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	unlinked  = regexp.MustCompile(`[^\w -]`) // what an anchor leaves out of its heading
)

// followedPages are those whose Go blocks scripts/check-docs builds and runs.
var followedPages = []string{"README.md", filepath.Join("docs", "tutorial.md")}

// readFiles returns the contents of the module's files that have the extension, by path.
func readFiles(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || path != "." && path[0] == '.'):
			return filepath.SkipDir
		case filepath.Ext(path) == extension:
			data, err := os.ReadFile(path)
			files[path] = string(data)
			return err
		}
		return nil
	}))
	require.NotEmpty(t, files)
	return files
}

// TestCodeInTheDocsCompiles requires each Go block to be an excerpt of a Go file, spacing aside.
func TestCodeInTheDocsCompiles(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var sources []string
	for _, source := range readFiles(t, ".go") {
		sources = append(sources, squeeze(source))
	}
	for page, text := range readFiles(t, ".md") {
		if slices.Contains(followedPages, page) {
			continue
		}
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			excerpt := squeeze(block[1])
			found := slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) })
			assert.True(t, found, "%s has code that is in no Go file, such as an Example:\n%s", page, block[1])
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := readFiles(t, ".md")
	for page, text := range pages {
		for _, link := range localLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, "a link in %s", page) && anchor != "" {
				assert.Contains(t, anchors(pages[target]), anchor, "a link from %s to %s", page, target)
			}
		}
	}
}

func anchors(text string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryPackageHasADocFileAndEveryPublicOneAnExample(t *testing.T) {
	sources := readFiles(t, ".go")
	hasExample := map[string]bool{} // for each folder with code that is not generated
	for path, source := range sources {
		if dir := filepath.Dir(path); !strings.HasPrefix(source, "// Code generated") {
			hasExample[dir] = hasExample[dir] || strings.Contains(source, "\nfunc Example")
		}
	}
	for dir, has := range hasExample {
		assert.Regexp(t, `(?m)^//.*\npackage `, sources[filepath.Join(dir, "doc.go")], "%s needs a doc.go with its package comment", dir)
		assert.True(t, has || dir == "." || notLibrary.MatchString(module+filepath.ToSlash(dir)), "%s has no Example", dir)
	}
}
