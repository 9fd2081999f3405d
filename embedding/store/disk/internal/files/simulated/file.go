package simulated

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

const sector = 512

// An inode is a file's contents, as they are read and as they are on the disk.
type inode struct {
	data, durable []byte
	unsynced      []span
}

// A span is the part of a write that is within one sector.
type span struct{ first, end int }

func grow(data []byte, size int) []byte { return append(data, make([]byte, max(size-len(data), 0))...) }

func (n *inode) write(data []byte, offset int) {
	end := offset + len(data)
	n.data = grow(n.data, end)
	copy(n.data[offset:], data)
	for offset < end {
		next := min(offset-offset%sector+sector, end)
		n.unsynced, offset = append(n.unsynced, span{offset, next}), next
	}
}

// afterPowerCut keeps some of the sectors that were not synced, and tears a few of those.
func (n *inode) afterPowerCut(random *rand.Rand, chance float64) []byte {
	data := slices.Clone(n.durable)
	for _, s := range n.unsynced {
		if random.Float64() >= chance {
			continue
		}
		data = grow(data, s.end)
		copy(data[s.first:], n.data[s.first:s.end])
		if random.Float64() >= chance {
			for i := s.first + random.IntN(s.end-s.first); i < s.end; i++ {
				data[i] = byte(random.Uint32())
			}
		}
	}
	return data
}

type file struct {
	folder *Folder
	name   string
	*inode
}

func (f file) ReadAt(dst []byte, offset int64) (int, error) {
	if err := f.folder.hook(Read, f.name); err != nil {
		return 0, err
	}
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	return bytes.NewReader(f.data).ReadAt(dst, offset)
}

// WriteAt writes half of the data if it fails.
func (f file) WriteAt(data []byte, offset int64) (int, error) {
	err := f.folder.hook(Write, f.name)
	if err != nil {
		data = data[:len(data)/2]
	}
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	f.write(data, int(offset))
	return len(data), err
}

// Sync forgets what it should have written if it fails, as Linux does: the next one succeeds.
func (f file) Sync() error {
	err := f.folder.hook(SyncFile, f.name)
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	for _, s := range f.unsynced {
		if err == nil {
			f.durable = grow(f.durable, s.end)
			copy(f.durable[s.first:], f.data[s.first:s.end])
		}
	}
	f.unsynced = nil
	return err
}

func (f file) Size() (int64, error) {
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	return int64(len(f.data)), nil
}

func (file) Map(int64) []byte { return nil }

func (file) Prefetch(int64, int64) {}

func (file) Close() error { return nil }
