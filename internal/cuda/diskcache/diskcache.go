package diskcache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Dir returns the cache's folder: SURI_CACHE, or suri in the user's cache
// folder. It is empty if SURI_CACHE is "off" or the user has no such folder.
func Dir() string {
	switch dir := os.Getenv("SURI_CACHE"); dir {
	case "off":
		return ""
	case "":
		if base, err := os.UserCacheDir(); err == nil {
			return filepath.Join(base, "suri")
		}
		return ""
	default:
		abs, _ := filepath.Abs(dir)
		return abs
	}
}

// Get returns the entry for key, which lists all that the result depends on.
// If there is none, it calls compute and stores a successful result.
func Get(key []string, compute func() ([]byte, error)) ([]byte, error) {
	dir := Dir()
	if dir == "" {
		return compute()
	}
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", key)))
	path := filepath.Join(dir, name[:2], name)
	if entry, err := os.ReadFile(path); err == nil && len(entry) >= sha256.Size {
		if sum, value := entry[:sha256.Size], entry[sha256.Size:]; bytes.Equal(sum, checksum(name, value)) {
			return value, nil
		}
	}
	value, err := compute()
	if err == nil {
		_ = WriteFile(path, append(checksum(name, value), value...))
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

// WriteFile creates or replaces a file, and its folder if need be. Readers see
// the old contents or the new, never a part.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "tmp-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
