//go:build linux || darwin

package files

import (
	"math/bits"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/suri/suri/embedding/store/internal/osdir"
)

func (f *systemFile) Map(length int64) []byte {
	if bits.UintSize < 64 {
		return nil
	}
	mapped, err := unix.Mmap(int(f.Fd()), 0, int(length), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	_ = unix.Madvise(mapped, unix.MADV_RANDOM) // a hint: a fault reads its own page alone
	f.mapped = mapped
	return mapped
}

func (f *systemFile) unmap() error {
	if f.mapped == nil {
		return nil
	}
	return unix.Munmap(f.mapped)
}

func (f *systemFile) Prefetch(offset, length int64) {
	end := offset + length
	if runtime.GOOS == "darwin" {
		if end <= int64(len(f.mapped)) {
			_ = unix.Madvise(f.mapped[offset&^int64(os.Getpagesize()-1):end], unix.MADV_WILLNEED)
		}
		return
	}
	const most = 128 << 10 // Linux cuts a request down to the device's readahead
	for ; offset < end; offset += most {
		osdir.Prefetch(f.File, offset, min(most, end-offset))
	}
}
