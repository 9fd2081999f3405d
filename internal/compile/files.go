package compile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/suri/suri/internal/compile/gogen"
	"github.com/suri/suri/internal/compile/load"
)

// layouts says where each variant of a package has its generated code. The C is in a package of
// its own, below internal/, since cgo is not allowed in tests or beside Go assembly.
var layouts = map[load.Variant]struct{ launchers, cPackage string }{
	load.Plain:        {load.GeneratedPrefix + ".go", "surigen"},
	load.InternalTest: {load.GeneratedPrefix + "_test.go", "surigentest"},
	load.ExternalTest: {load.GeneratedPrefix + "_x_test.go", "surigenxtest"},
}

// Files maps paths to their generated content, or to nil for those that must not exist.
type Files map[string][]byte

// forget marks all that may have been generated for the package in dir as unwanted.
func (f Files) forget(dir string) {
	for _, names := range layouts {
		f[filepath.Join(dir, names.launchers)] = nil
		entries, _ := os.ReadDir(filepath.Join(dir, "internal", names.cPackage)) // usually there is no such folder
		for _, entry := range entries {
			f[filepath.Join(dir, "internal", names.cPackage, entry.Name())] = nil
		}
	}
}

// Stale returns the paths at which the disk differs from f. It fails if a file in the way is not
// a generated one.
func (f Files) Stale() (paths []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		have, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && f[path] != nil {
			return nil, err
		}
		have = bytes.ReplaceAll(have, []byte("\r\n"), []byte("\n")) // as git may check it out
		foreign := len(have) > 0 && !bytes.Contains(have, []byte(gogen.Header))
		switch {
		case foreign && f[path] != nil:
			return nil, fmt.Errorf("%s was not written by surigen, which needs that name; rename the file", path)
		case !foreign && !bytes.Equal(have, f[path]):
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// Write brings the disk up to date, and touches no file that is so already.
func (f Files) Write() error {
	stale, err := f.Stale()
	for _, path := range stale {
		dir := filepath.Dir(path)
		if f[path] != nil {
			err = errors.Join(err, os.MkdirAll(dir, 0o777), os.WriteFile(path, f[path], 0o666))
			continue
		}
		err = errors.Join(err, os.Remove(path))
		if filepath.Base(filepath.Dir(dir)) == "internal" && os.Remove(dir) == nil { // only if it is empty
			_ = os.Remove(filepath.Dir(dir))
		}
	}
	return err
}
