package ssd

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/suri/suri/bench/internal/harness"
)

// evict drops the files of dir, and no others, from the page cache.
func evict(dir string) error {
	paths := harness.Must(filepath.Glob(filepath.Join(dir, "*")))
	each := func(do func(*os.File) error) error {
		for _, path := range paths {
			file, err := os.Open(path)
			if err == nil {
				err = errors.Join(do(file), file.Close())
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
	drop := func(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }
	return errors.Join(each((*os.File).Sync), pageOut(dir), each(drop))
}

// pageOut drops the pages of dir's files that this process has mapped, which fadvise passes over.
func pageOut(dir string) error {
	maps, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil && strings.Contains(line, dir+"/") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_PAGEOUT) // it may be gone by now
		}
	}
	return err
}

// These are struct iocb and struct io_event of linux/aio_abi.h.
type (
	request struct {
		data, _                uint64
		_                      uint32 // the operation: 0 reads
		fd                     uint32
		buffer, length, offset uint64
		_                      [2]uint64
	}
	completion struct {
		data, _   uint64
		result, _ int64
	}
)

// readDirectly is the disk's own limit. It times n reads of random pages of dir's files, past the
// page cache, with many in flight.
func readDirectly(dir string, n int) (time.Duration, error) {
	const depth, page = 256, 4096
	paths := harness.Must(filepath.Glob(filepath.Join(dir, "*")))
	type spot struct{ fd, offset int64 }
	var spots []spot
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECT|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, fmt.Errorf("%w: a file system with O_DIRECT: %w", harness.ErrMissing, err)
		}
		defer unix.Close(fd)
		size, _ := unix.Seek(fd, 0, unix.SEEK_END)
		for offset := int64(0); offset+page <= size; offset += page {
			spots = append(spots, spot{int64(fd), offset})
		}
	}
	buffers := harness.Must(unix.Mmap(-1, 0, depth*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	defer unix.Munmap(buffers) //nolint:errcheck // cannot fail
	var queue uintptr
	if _, _, errno := unix.Syscall(unix.SYS_IO_SETUP, depth, uintptr(unsafe.Pointer(&queue)), 0); errno != 0 {
		return 0, fmt.Errorf("%w: asynchronous I/O: %w", harness.ErrMissing, errno)
	}
	defer unix.Syscall(unix.SYS_IO_DESTROY, queue, 0, 0) //nolint:errcheck // cannot fail

	requests, done := make([]request, depth), make([]completion, depth)
	var idle []*request
	for i := range requests {
		requests[i] = request{data: uint64(i), buffer: uint64(uintptr(unsafe.Pointer(&buffers[i*page]))), length: page}
		idle = append(idle, &requests[i])
	}
	start := time.Now()
	for submitted, completed := 0, 0; completed < n; {
		if batch := idle[:min(len(idle), n-submitted)]; len(batch) > 0 {
			for _, r := range batch {
				s := spots[rand.IntN(len(spots))]
				r.fd, r.offset = uint32(s.fd), uint64(s.offset)
			}
			taken, _, errno := unix.Syscall(unix.SYS_IO_SUBMIT, queue, uintptr(len(batch)), uintptr(unsafe.Pointer(&batch[0])))
			if errno != 0 {
				return 0, errno
			}
			idle, submitted = idle[taken:], submitted+int(taken)
		}
		count, _, errno := unix.Syscall6(unix.SYS_IO_GETEVENTS, queue, 1, depth, uintptr(unsafe.Pointer(&done[0])), 0, 0)
		if errno == unix.EINTR {
			continue
		}
		if errno != 0 {
			return 0, errno
		}
		for _, c := range done[:count] {
			if c.result != page {
				return 0, fmt.Errorf("a direct read gave %d", c.result)
			}
			idle, completed = append(idle, &requests[c.data]), completed+1
		}
	}
	return time.Since(start), nil
}
