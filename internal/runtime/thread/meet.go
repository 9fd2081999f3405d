package thread

import (
	"runtime"
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

// A Scope says which threads meet, and whether their meeting orders memory.
type Scope uint8

// The scopes of a meeting.
const (
	BlockBarrier Scope = iota
	WarpBarrier
	WarpExchange // passes values, and orders nothing
)

// A Value is what a thread brings to a meeting, and what it takes away.
type Value struct{ A, B uint64 }

// A site tells one barrier from another: the innermost calls that led to it.
type site [5]uintptr

// A group is the threads of a block or of a warp, and the meeting that they are gathering for.
type group struct {
	members []simThread
	arrived int
	site    site

	// Barriers release to and acquire from these two addresses in turn. With only one, a thread
	// that is slow to leave a barrier would acquire what a quick one released at the next.
	clocks   [2]uint64
	barriers int
}

// Meet waits until every thread in scope has called it. Then combine, if not nil, rewrites their
// values, which are in thread order, and each thread returns its own. t must be simulated.
//
//go:norace
func (t *Thread) Meet(scope Scope, v Value, combine func([]Value)) Value {
	me, b := t.sim, t.sim.owner
	g := &b.all
	if scope != BlockBarrier {
		g = &b.warps[t.index/t.grid.WarpSize]
	}
	var here site
	runtime.Callers(2, here[:])
	if g.arrived > 0 && g.site != here {
		t.diverged(here)
	}
	g.site, me.value, me.waiting = here, v, g
	clock := unsafe.Pointer(&g.clocks[g.barriers%2])
	if scope != WarpExchange {
		race.Release(clock)
	}

	if g.arrived++; g.arrived == len(g.members) {
		g.arrived = 0
		if scope != WarpExchange {
			g.barriers++
		}
		me.combine(g, combine)
		b.release(g)
	} else if b.count == 0 {
		b.breakDeadlock()
	}
	b.handOver()
	await(me.wake)

	if t.grid.failed() {
		panic(abandoned{})
	}
	if scope != WarpExchange {
		race.Acquire(clock)
	}
	return me.value
}

// combine applies f to the values of g. The race detector watches f, so it works on t's own copy.
//
//go:norace
func (t *simThread) combine(g *group, f func([]Value)) {
	if f == nil {
		return
	}
	if len(t.values) < len(g.members) {
		t.values = make([]Value, len(g.members))
	}
	for i := range g.members {
		t.values[i] = g.members[i].value
	}
	f(t.values[:len(g.members)])
	for i := range g.members {
		g.members[i].value = t.values[i]
	}
}

// diverged fails the launch at s, and ends t.
func (t *Thread) diverged(s site) {
	t.grid.failDivergent(s)
	panic(abandoned{})
}

func (g *Grid) failDivergent(s site) {
	g.fail(kernel.NewFault(kernel.SitePanic, 0, 0, kernel.ErrDivergent), s[:])
}

// breakDeadlock is called when every live thread waits for others that will never come. It fails
// the launch, unless a fault is the reason that they are missing, and wakes the waiters to end.
//
//go:norace
func (b *simBlock) breakDeadlock() {
	for i := range b.threads {
		if t := &b.threads[i]; t.waiting != nil {
			if !b.grid.failed() {
				b.grid.failDivergent(t.waiting.site)
			}
			t.waiting.arrived = 0
			b.push(t)
		}
	}
}
