package diskcache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// startDir is what a relative SURI_CACHE was written against.
var startDir, _ = os.Getwd()

// Dir returns the cache's folder: SURI_CACHE, or suri in the user's cache
// folder. It is empty if SURI_CACHE is "off" or the user has no such folder.
func Dir() string {
	switch dir := os.Getenv("SURI_CACHE"); {
	case dir == "off":
		return ""
	case dir == "":
		if base, err := os.UserCacheDir(); err == nil {
			return filepath.Join(base, "suri")
		}
		return ""
	case filepath.IsAbs(dir):
		return filepath.Clean(dir)
	default:
		return filepath.Join(startDir, dir)
	}
}

// held is the folder that Dir named when the cache was first used. Renaming it, or repointing a
// link to it, does not lead the process to write and evict elsewhere.
var held struct {
	sync.Mutex
	root *os.Root
}

// folder returns the cache's folder, or nil if there is none that can be used.
func folder() *os.Root {
	dir := Dir()
	held.Lock()
	defer held.Unlock()
	if held.root == nil || held.root.Name() != dir {
		_ = os.MkdirAll(dir, 0o755)
		held.root, _ = os.OpenRoot(dir) // the collector closes the old one, when nobody uses it
	}
	return held.root
}

// Get returns the entry for key, which lists all that the result depends on.
// If there is none, it calls compute and stores a successful result.
func Get(key []string, compute func() ([]byte, error)) ([]byte, error) {
	root := folder()
	if root == nil {
		return compute()
	}
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", key)))
	path := filepath.Join(name[:2], name)
	if entry, err := root.ReadFile(path); err == nil && len(entry) >= sha256.Size {
		if sum, value := entry[:sha256.Size], entry[sha256.Size:]; bytes.Equal(sum, checksum(name, value)) {
			_ = root.Chtimes(path, time.Time{}, time.Now()) // see evict
			return value, nil
		}
	}
	value, err := compute()
	if err == nil && WriteFile(root, path, append(checksum(name, value), value...)) == nil {
		evict(root, path)
	}
	return value, err
}

// checksum covers the name too, so that an entry is valid under no other key.
func checksum(name string, value []byte) []byte {
	h := sha256.New()
	h.Write([]byte(name))
	h.Write(value)
	return h.Sum(nil)
}

// WriteFile creates or replaces a file under root, and its folder if need be.
// Readers see the old contents or the new, never a part.
func WriteFile(root *os.Root, path string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := path + ".tmp-" + rand.Text()
	err := root.WriteFile(temporary, data, 0o600)
	if err == nil {
		err = root.Rename(temporary, path)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
