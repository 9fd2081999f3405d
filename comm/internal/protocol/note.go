package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
)

// The errors that package comm exports.
var (
	ErrMismatch = errors.New("the ranks disagree")
	ErrPeer     = errors.New("another rank has stopped")
)

const (
	noteTag = 0

	// MaxGathered is the most bytes, over all ranks, that [Call.Agree] gathers.
	MaxGathered = 16 << 10

	maxText = 2 << 10
	maxNote = 256 + maxText + MaxGathered/2
)

// The kinds of note.
const (
	round    = iota // a step of the agreement that begins a collective call
	greeting        // what a call sends to one rank, and receives from it
	stop            // the sender makes no more calls on a communicator
	farewell        // the sender's last note, which stops every communicator
)

type note struct {
	kind, from, comm int
	collectives      int    // how many the sender has completed
	meetings         int    // of a stop: the calls with just the receiver that it has completed
	origin           int    // of a stop: the rank where the trouble began
	staged           bool   // data must come in pieces that fit a stage
	mismatch         bool   // of a stop: the trouble is ErrMismatch
	text             string // a call in words, what a greeting sends, or the trouble
	data             []byte // what a round gathers, or the words for what a greeting receives
}

func (n *note) numbers() [6]*int {
	return [...]*int{&n.kind, &n.from, &n.comm, &n.collectives, &n.meetings, &n.origin}
}

func (n *note) flags() [2]*bool { return [...]*bool{&n.staged, &n.mismatch} }

func (n *note) encode() []byte {
	b := make([]byte, 0, 64+len(n.text)+len(n.data))
	for _, number := range n.numbers() {
		b = binary.LittleEndian.AppendUint64(b, uint64(*number))
	}
	for _, flag := range n.flags() {
		if b = append(b, 0); *flag {
			b[len(b)-1] = 1
		}
	}
	b = append(binary.LittleEndian.AppendUint32(b, uint32(len(n.text))), n.text...)
	return append(binary.LittleEndian.AppendUint32(b, uint32(len(n.data))), n.data...)
}

func decode(b []byte) *note {
	n := new(note)
	for _, number := range n.numbers() {
		*number, b = int(binary.LittleEndian.Uint64(b)), b[8:]
	}
	for _, flag := range n.flags() {
		*flag, b = b[0] != 0, b[1:]
	}
	end := 4 + binary.LittleEndian.Uint32(b)
	n.text, b = string(b[4:end]), b[end:]
	n.data = append(n.data, b[4:][:binary.LittleEndian.Uint32(b)]...)
	return n
}

// clip cuts text to what a note has room for.
func clip(text string) string { return text[:min(len(text), maxText)] }

// blame returns a stop or a farewell of a rank that ends with err, which may be nil.
func blame(kind, rank int, err error) note {
	n := note{kind: kind, origin: rank, mismatch: errors.Is(err, ErrMismatch)}
	if heard, ok := errors.AsType[peerError](err); ok {
		n.origin, n.text = heard.origin, heard.text
	} else if err != nil {
		n.text = clip("failed: " + err.Error())
	} else {
		n.text = closedText
	}
	return n
}

const closedText = "has closed the communicator, or returned"

// troubled reports whether n tells of a rank that did more than close.
func (n *note) troubled() bool { return n.kind >= stop && (n.text != closedText || n.origin != n.from) }

// A peerError is a stop as an error.
type peerError struct{ *note }

func (e peerError) Error() string { return fmt.Sprintf("rank %d %s", e.origin, e.text) }

func (e peerError) Is(target error) bool {
	return target == ErrPeer || target == ErrMismatch && e.mismatch
}

// AddressOf returns where the elements of a slice lie.
func AddressOf[T any](xs []T) driver.Address {
	return driver.Address{Space: driver.Pageable, Host: unsafe.Pointer(unsafe.SliceData(xs))}
}
