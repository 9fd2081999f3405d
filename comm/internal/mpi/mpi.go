//go:build mpi

package mpi

/*
// The go command does not rebuild for a change of pkg-config's names, but does for one of CFLAGS.
#cgo !mpich,!openmpi pkg-config: mpi
#cgo mpich pkg-config: mpich
#cgo mpich CFLAGS: -DSURI_MPICH
#cgo openmpi pkg-config: ompi-c
#cgo openmpi CFLAGS: -DSURI_OPEN_MPI
#cgo linux LDFLAGS: -ldl
#include "glue.h"
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/suri/suri/comm/internal/cma"
	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
)

// serial is held during every call of MPI, for which MPI_THREAD_SERIALIZED is then enough.
var serial sync.Mutex

// faulted says that MPI has returned an error, after which the standard promises nothing.
var faulted bool

var errFinalized = errors.New("MPI has been finalised, and a process cannot start it twice")

// check returns the error for one of MPI's codes. The caller holds serial.
func check(code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	faulted = true
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var n C.int
	C.MPI_Error_string(code, &text[0], &n)
	return fmt.Errorf("MPI: %s", C.GoStringN(&text[0], n))
}

func state() (initialized, finalized bool) {
	var begun, ended C.int
	C.MPI_Initialized(&begun)
	C.MPI_Finalized(&ended)
	return begun != 0, ended != 0
}

// Init starts MPI, unless that has been done, and returns what undoes it on the same thread.
func Init() (finalize func() error, err error) {
	serial.Lock()
	defer serial.Unlock()
	switch initialized, finalized := state(); {
	case finalized:
		return nil, errFinalized
	case initialized:
		return func() error { return nil }, nil
	}
	return func() error {
		serial.Lock()
		defer serial.Unlock()
		if faulted { // it might wait for ever, whereas the launcher ends a job that a process has left
			return errors.New("MPI has failed, and was not finalised")
		}
		return check(C.MPI_Finalize())
	}, check(C.suri_init())
}

// World returns the Fortran handle of MPI_COMM_WORLD.
func World() int {
	serial.Lock()
	defer serial.Unlock()
	return int(C.suri_world())
}

// Abort ends every process of the job.
func Abort() {
	serial.Lock()
	defer serial.Unlock()
	C.suri_abort()
}

// Join returns a link among the ranks of the communicator with a Fortran handle. All must call it.
func Join(handle int) (transport.Link, error) {
	serial.Lock()
	defer serial.Unlock()
	switch initialized, finalized := state(); {
	case finalized:
		return nil, errFinalized
	case !initialized:
		return nil, errors.New("MPI has not been started; call MPI_Init_thread first")
	case C.suri_serialized() == 0:
		return nil, errors.New("streams call MPI from threads of their own, so it must be started by MPI_Init_thread with MPI_THREAD_SERIALIZED or more")
	case C.suri_null(C.int(handle)) != 0:
		return nil, fmt.Errorf("handle %d is no communicator; MPI_Comm_c2f gives the handle of one", handle)
	}
	var p C.suri_place
	if err := check(C.suri_join(C.int(handle), &p)); err != nil {
		return nil, err
	}
	if p.inter != 0 {
		return nil, errors.New("this is an intercommunicator; MPI_Intercomm_merge makes an ordinary one of it")
	}
	info := transport.Info{Rank: int(p.rank), Size: int(p.size), NodeRank: int(p.node_rank), Device: C.suri_knows_cuda() != 0}
	neighbours, err := readableNeighbours(info, p)
	if err = cmp.Or(err, check(C.suri_leave(p.node))); err != nil {
		return nil, err
	}
	return cma.Over(&link{info, p.comm}, neighbours), nil
}

// readableNeighbours returns the ranks on this machine if all can read each other's messages, and otherwise none.
func readableNeighbours(info transport.Info, p C.suri_place) ([]cma.Process, error) {
	all, err := gatherOnNode(p, cma.Self(info.Rank))
	if err != nil {
		return nil, err
	}
	unable := info.Device || os.Getenv("SURI_COMM") == "mpi" || slices.ContainsFunc(all, func(p cma.Process) bool { return !p.Readable() })
	if verdicts, err := gatherOnNode(p, unable); err != nil || slices.Contains(verdicts, true) {
		return nil, err
	}
	return all, nil
}

func gatherOnNode[T cma.Process | bool](p C.suri_place, own T) ([]T, error) {
	all := make([]T, p.node_size)
	return all, check(C.suri_all_gather((*C.char)(unsafe.Pointer(&all[0])), (*C.char)(unsafe.Pointer(&own)), C.int(unsafe.Sizeof(own)), p.node))
}

type link struct {
	info transport.Info
	comm C.int
}

func (l *link) Info() transport.Info { return l.info }

func (l *link) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	return l.start(&transfer{send: 1}, to, tag, at, size)
}

func (l *link) Receive(from, tag int, at driver.Address, size int) transport.Transfer {
	return l.start(&transfer{}, from, tag, at, size)
}

func (l *link) start(t *transfer, peer, tag int, at driver.Address, size int) *transfer {
	address := uintptr(at.Device)
	t.pinner, _ = pinners.Get().(*runtime.Pinner)
	if at.Host != nil {
		t.pinner.Pin(at.Host) // it may be Go's memory, which MPI keeps after this call
		address = uintptr(at.Host)
	}
	serial.Lock()
	defer serial.Unlock()
	t.update(C.suri_start(t.send, C.uintptr_t(address), C.int(size), C.int(peer), C.int(tag), l.comm))
	return t
}

func (*link) Changed() <-chan struct{} { return nil }

// Close keeps a communicator with litter, whose messages might otherwise reach one that is made later.
func (l *link) Close(litter bool) error {
	if litter {
		return nil
	}
	serial.Lock()
	defer serial.Unlock()
	return check(C.suri_leave(l.comm))
}

// pinners are kept because a new one costs a finalizer.
var pinners = sync.Pool{New: func() any { return new(runtime.Pinner) }}

type transfer struct {
	send    C.int
	request C.uint64_t
	pinner  *runtime.Pinner
	done    bool
	err     error
}

func (t *transfer) update(r C.suri_result) {
	t.request, t.err = r.request, check(r.code)
	if t.done = r.done != 0 || t.err != nil; t.done {
		t.pinner.Unpin()
		pinners.Put(t.pinner)
	}
}

func (t *transfer) Done() (bool, error) {
	if !t.done {
		serial.Lock()
		defer serial.Unlock()
		t.update(C.suri_test(t.request))
	}
	return t.done, t.err
}

func (t *transfer) Cancel() {
	if !t.done {
		serial.Lock()
		defer serial.Unlock()
		t.update(C.suri_cancel(t.send, t.request))
	}
}
