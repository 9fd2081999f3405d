package thread

import (
	"unsafe"

	"github.com/suri/suri/internal/runtime/race"
)

// A simBlock simulates one block of a GPU, with a goroutine for each thread.
//
// Exactly one of them runs at a time: a thread that waits or ends wakes the next in the ready
// queue. That makes the fields below safe without a lock, and makes a deadlock plain to see: the
// queue is empty although threads remain. The race detector is told nothing of these hand-overs
// (they happen under race.Disable, in functions that it does not instrument), and is told of each
// barrier explicitly. So it sees just the orderings that a GPU gives, and reports any two
// accesses that could collide there.
type simBlock struct {
	grid    *Grid
	threads []simThread
	all     group
	warps   []group

	ready       []*simThread // a ring
	head, count int
	live        int    // threads that have not ended
	random      uint64 // scrambles the order in which threads run, the same way in every run
	done        chan struct{}
}

type simThread struct {
	Thread
	owner   *simBlock
	wake    chan struct{}
	waiting *group // where it waits, if it does
	value   Value
	values  []Value // room for it to combine a group's values in
}

// Simulate runs one block as a GPU would, and returns when all its threads have ended.
func (g *Grid) Simulate(block int) {
	if g.failed() {
		return
	}
	n := g.Shape.Threads
	b := &simBlock{
		grid:    g,
		threads: make([]simThread, n),
		warps:   make([]group, n/g.WarpSize),
		ready:   make([]*simThread, n),
		live:    n,
		random:  uint64(block),
		done:    make(chan struct{}, 1),
	}
	b.all.members = b.threads
	for w := range b.warps {
		b.warps[w].members = b.threads[w*g.WarpSize:][:g.WarpSize]
	}
	scratch := new(regions)
	for i := range b.threads {
		t := &b.threads[i]
		t.Thread = Thread{grid: g, block: block, index: i, regions: scratch, sim: t}
		t.owner, t.wake = b, make(chan struct{}, 1)
	}
	b.release(&b.all)
	for i := range b.threads {
		go b.threads[i].run()
	}
	b.handOver()
	await(b.done)
	race.Acquire(unsafe.Pointer(b))
}

func (t *simThread) run() {
	await(t.wake)
	defer t.end()
	defer t.grid.catch()
	if !t.grid.failed() {
		t.grid.Body(&t.Thread)
	}
}

//go:norace
func (t *simThread) end() {
	b := t.owner
	b.live--
	if b.live > 0 && b.count == 0 {
		b.breakDeadlock()
	}
	race.Release(unsafe.Pointer(b))
	b.handOver()
}

// stepAside moves t to the back of the ready queue.
func (t *simThread) stepAside() {
	t.owner.push(t)
	t.owner.handOver()
	await(t.wake)
}

// handOver wakes the next ready thread, or the caller of Simulate when none is left.
// The caller must leave b alone until it is woken itself.
//
//go:norace
func (b *simBlock) handOver() {
	next := b.done
	if b.count > 0 {
		next = b.ready[b.head].wake
		b.head, b.count = (b.head+1)%len(b.ready), b.count-1
	}
	race.Disable()
	next <- struct{}{}
	race.Enable()
}

func await(wake chan struct{}) {
	race.Disable()
	<-wake
	race.Enable()
}

//go:norace
func (b *simBlock) push(t *simThread) {
	t.waiting = nil
	b.ready[(b.head+b.count)%len(b.ready)] = t
	b.count++
}

// release makes every member of g ready, in a scrambled order.
//
//go:norace
func (b *simBlock) release(g *group) {
	first := b.head + b.count
	for i := range g.members {
		b.push(&g.members[i])
		b.random = b.random*6364136223846793005 + 1442695040888963407
		last, other := (first+i)%len(b.ready), (first+int(b.random>>33)%(i+1))%len(b.ready)
		b.ready[last], b.ready[other] = b.ready[other], b.ready[last]
	}
}
