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
	files []*os.File // the first few of eventfd's, once it has been rung
}

// maxListeners bounds the descriptors. The threads that a bell wakes go on to wake the others.
const maxListeners = 32

// eventfd is shared by the bells of all accelerators, as the runtime's threads are. It is open while any uses it.
var eventfd struct {
	sync.Mutex
	users int
	fd    int
	files []*os.File // fd and its copies, each with a listener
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
	eventfd.Lock()
	defer eventfd.Unlock()
	for len(eventfd.files) < min(b.listeners, maxListeners) {
		if addListener() != nil {
			break
		}
	}
	if b.files = eventfd.files[:min(b.listeners, len(eventfd.files))]; len(b.files) > 0 {
		eventfd.users++
	}
}

// addListener is called with eventfd locked.
func addListener() (err error) {
	var fd int
	if len(eventfd.files) == 0 {
		fd, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
		eventfd.fd = fd
	} else {
		fd, err = unix.FcntlInt(uintptr(eventfd.fd), unix.F_DUPFD_CLOEXEC, 0)
	}
	if err == nil {
		file := os.NewFile(uintptr(fd), "bell")
		eventfd.files = append(eventfd.files, file)
		go listen(file)
	}
	return err
}

// listen wakes at each write to the eventfd, until file is closed.
func listen(file *os.File) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) (done bool) { return false })
	}
}

// close is called once.
func (b *bell) close() {
	if b.once.Do(func() {}); len(b.files) == 0 {
		return
	}
	eventfd.Lock()
	defer eventfd.Unlock()
	if eventfd.users--; eventfd.users == 0 {
		for _, file := range eventfd.files {
			file.Close()
		}
		eventfd.files = nil
	}
}
