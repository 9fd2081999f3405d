package cpu

import (
	"encoding/binary"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/suri/suri/internal/runtime/race"
)

// A bell wakes the Go runtime's idle threads all at once.
//
// Given many goroutines to run, the runtime wakes one thread, which wakes the next, and so on. In a
// virtual machine each step can take 80 µs, so 16 cores need over a millisecond to get going. Only
// for goroutines that its network poller finds ready does it wake threads side by side. So a bell is
// some goroutines parked on copies of one eventfd. When rung they park again at once, and leave their
// threads looking for work.
//
// Nothing depends on a bell but speed, so one that cannot be set up stays silent.
type bell struct {
	listeners int

	once  sync.Once
	files []*os.File
}

func (b *bell) ring() {
	b.once.Do(b.open)
	if len(b.files) > 0 {
		_, _ = b.files[0].Write(binary.NativeEndian.AppendUint64(make([]byte, 0, 8), 1))
	}
}

func (b *bell) open() {
	// To the race detector, a write is ordered before every later read of any file. And a bubble of
	// testing/synctest, whose clock is not monotonic, is never idle while a goroutine waits for a file.
	if now := time.Now(); race.Enabled || now == now.Round(0) { //nolint:staticcheck // Equal ignores the difference
		return
	}
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	for err == nil {
		file := os.NewFile(uintptr(fd), "bell")
		go listen(file)
		if b.files = append(b.files, file); len(b.files) >= b.listeners {
			return
		}
		fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	}
}

// listen wakes at each write to the eventfd, until file is closed.
func listen(file *os.File) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) (done bool) { return false })
	}
}

func (b *bell) close() {
	b.once.Do(func() {})
	for _, file := range b.files {
		file.Close()
	}
}
