package transport

import "github.com/suri/suri/internal/runtime/driver"

// Anyone is the source of a receive that takes a message from any rank.
const Anyone = -1

// MaxSize is the most bytes in one message.
const MaxSize = 1 << 30

// Info describes one rank's end of a network.
type Info struct {
	Rank, Size int
	NodeRank   int  // among the ranks that share this one's memory
	Device     bool // messages may lie in memory that only a GPU addresses
}

// A Link is one rank's end of a network. One goroutine at a time uses it and its transfers.
//
// Messages from one rank to another with one tag meet their receives in the order in which
// both were started. A receive from Anyone may be longer than its message.
type Link interface {
	Info() Info

	Send(to, tag int, at driver.Address, size int) Transfer
	Receive(from, tag int, at driver.Address, size int) Transfer

	// Changed returns a channel that is closed when a transfer may next have got further.
	// It returns nil if the only way to know is to ask again.
	Changed() <-chan struct{}

	// Close is called on every rank, once all transfers are done or cancelled. Litter says
	// that some rank may have cancelled a send.
	Close(litter bool) error
}

// A Transfer is a send or a receive that has been started.
type Transfer interface {
	// Done moves the transfer on, and reports whether it has finished with its memory.
	// A send may not finish until its receive has.
	Done() (bool, error)

	// Cancel ends a receive, unless its message has begun to arrive; Done tells when either
	// is over. It gives up a send at once, which is safe if no receive will ever take it.
	Cancel()
}
