package diskcache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// The cache holds about MaxBytes at most. Its entries are spread evenly over 256 folders, and each
// of those keeps to its share, so that storing an entry lists one small folder.
const (
	MaxBytes = 512 << 20
	shards   = 256
)

// entryName matches entries, and what a process that died left of one. Other files are not ours.
var entryName = regexp.MustCompile(`^[0-9a-f]{64}(\.tmp-\w+)?$`)

// evict removes the least recently used neighbours of a new entry, until their folder fits its share.
func evict(root *os.Root, newest string) {
	shard := filepath.Dir(newest)
	files, _ := fs.ReadDir(root.FS(), shard)
	var entries []fs.FileInfo
	for _, file := range files {
		if info, err := root.Lstat(filepath.Join(shard, file.Name())); err == nil && entryName.MatchString(file.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var bytes int64
	for _, entry := range entries {
		path := filepath.Join(shard, entry.Name())
		if bytes += entry.Size(); bytes > MaxBytes/shards && path != newest {
			_ = root.Remove(path)
		}
	}
}
