package cache

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A Request is a list of keys and what a round finds out about them, position by position.
// Negative keys are skipped. The others must be distinct among all the requests of a round.
type Request struct {
	Keys    acc.Buffer[int64]
	Lines   acc.Buffer[int64] // the line of each key, or -1
	Victims acc.Buffer[int64] // the key of the modified row that the line held, or -1
	Count   acc.Buffer[int32] // optional: only the first Count[0] positions are used

	// Write says that the rows are about to be replaced. Their lines count as modified.
	Write bool
	// Pad gives position i, if it can claim no line, the slot of row i of a pad: see [Rows].
	Pad bool
}

type request struct {
	keys, lines, victims []int64
	count                []int32
	write, pad           bool
}

// bind returns r as kernels take it, or fails s.
func (r Request) bind(s stream.Stream) (_ requestBuffers, ok bool) {
	n := r.Keys.Len()
	if r.Lines.Len() != n || r.Victims.Len() != n {
		s.Fail(badArgument("a request has %d keys, but room for %d lines and %d victims", n, r.Lines.Len(), r.Victims.Len()))
		return requestBuffers{}, false
	}
	return requestBuffers{keys: r.Keys, lines: r.Lines, victims: r.Victims, count: r.Count, write: r.Write, pad: r.Pad}, true
}

// live returns how many of n positions an optional count leaves in use.
func live(count []int32, n int) int {
	if len(count) == 0 {
		return n
	}
	return min(int(count[0]), n)
}

// Find looks the keys up. For a hit it sets the line and replaces the key by -1, so that the keys
// left are the misses. Every other line, and every victim, becomes -1.
func (c *Cache) Find(s stream.Stream, r Request) {
	if args, ok := r.bind(s); ok {
		launchFind(s, acc.Over(r.Keys.Len()).Cost(maxWays), c.dir, args)
	}
}

// Claim gives each key that Find left the oldest line of its set that is not held, and sets its
// line and victim. The rows do not move. If a set has too few lines, timing decides who gets them.
func (c *Cache) Claim(s stream.Stream, r Request) {
	if args, ok := r.bind(s); ok {
		launchClaim(s, acc.Over(r.Keys.Len()).Cost(2*maxWays), c.dir, args)
	}
}

// Modify marks lines as modified, skipping those that are negative or in a pad.
// The count is optional.
func (c *Cache) Modify(s stream.Stream, lines acc.Buffer[int64], count acc.Buffer[int32]) {
	launchModify(s, acc.Over(lines.Len()), c.dir.modified, lines, count)
}

// Clean lists the modified ones among r.Keys.Len() lines from first on, in any order, and marks
// them as unmodified. It sets r.Count and that many of r's keys and lines.
func (c *Cache) Clean(s stream.Stream, r Request, first int) {
	if args, ok := r.bind(s); ok {
		acc.Fill(s, r.Count, 0)
		launchClean(s, acc.Over(r.Keys.Len()), c.dir, args, first)
	}
}

//suri:kernel
func find(t *device.Thread, d directory, r request) {
	var hits, misses int32
	n := live(r.count, len(r.keys))
	for i := range t.Grid(n) {
		key := r.keys[i]
		r.lines[i], r.victims[i] = -1, -1
		if key < 0 {
			continue
		}
		first := d.hash.set(key, d.sets) * d.ways
		way := index(d.keys[first:first+d.ways], key)
		if way < 0 {
			misses++
			continue
		}
		hits++
		line := first + way
		r.keys[i], r.lines[i] = -1, int64(line)
		d.stamps[line] = d.round
		if r.write {
			d.modified[line] = true
		}
	}
	if !r.write {
		tally(t, &d.counters[0].Hits, hits)
		tally(t, &d.counters[0].Misses, misses)
	}
}

// index returns the position of key in set, or -1. It has no early exit, so that its loads do not
// wait for one another.
func index(set []int64, key int64) int {
	var found int
	for way := range set {
		if set[way] == key {
			found += way + 1
		}
	}
	return found - 1
}

//suri:kernel
func claim(t *device.Thread, d directory, r request) {
	var conflicts, spared, evictions, writeBacks, filled int32
	for i := range t.Grid(live(r.count, len(r.keys))) {
		key := r.keys[i]
		if key < 0 {
			continue
		}
		line, held := d.takeOldest(d.hash.set(key, d.sets))
		if line < 0 {
			conflicts++
			if held {
				spared++
			}
			if r.pad {
				r.lines[i] = int64(len(d.keys) + i)
			}
			continue
		}
		if d.keys[line] < 0 {
			filled++
		} else {
			evictions++
		}
		if d.modified[line] {
			writeBacks++
			r.victims[i] = d.keys[line]
		}
		r.lines[i], d.keys[line], d.modified[line] = int64(line), key, r.write
	}
	totals := &d.counters[0]
	tally(t, &totals.Conflicts, conflicts)
	tally(t, &totals.Spared, spared)
	tally(t, &totals.Evictions, evictions)
	tally(t, &totals.WriteBacks, writeBacks)
	tally(t, &totals.Occupied, filled)
}

// takeOldest stamps the oldest line of a set that is not held, and returns it. If there is none it
// returns -1, and whether an earlier round holds one.
//
// Whoever changes a line's stamp owns the line, since a line of this round is never a candidate.
// A thread retries only when another has taken a line of the set, so at most once for each way.
func (d directory) takeOldest(set int) (line int, held bool) {
	stamps := d.stamps[set*d.ways : (set+1)*d.ways]
	for {
		oldest, age := 0, uint32(0)
		for way := range stamps {
			if a := d.round - device.AtomicLoad(&stamps[way]); a > age {
				oldest, age = way, a
			}
		}
		if age < d.hold {
			return -1, age > 0
		}
		if stamp := d.round - age; device.AtomicCompareAndSwap(&stamps[oldest], stamp, d.round) == stamp {
			return set*d.ways + oldest, false
		}
	}
}

// tally adds every thread's n to total.
func tally(t *device.Thread, total *int64, n int32) {
	if n = device.WarpSum(t, n); n != 0 && t.FirstInWarp() {
		device.AtomicAdd(total, int64(n))
	}
}

//suri:kernel
func modify(t *device.Thread, modified []bool, lines []int64, count []int32) {
	for i := range t.Grid(live(count, len(lines))) {
		if line := int(lines[i]); line >= 0 && line < len(modified) {
			modified[line] = true
		}
	}
}

//suri:kernel
func clean(t *device.Thread, d directory, r request, first int) {
	for i := range t.Grid(min(len(r.keys), len(d.keys)-first)) {
		if line := first + i; d.modified[line] {
			at := device.AtomicAdd(&r.count[0], 1)
			r.keys[at], r.lines[at], d.modified[line] = d.keys[line], int64(line), false
		}
	}
}

// emptyAge is the age that an empty line starts with: more than a line in use is likely to reach.
const emptyAge = 1 << 31

//suri:kernel
func clearLines(t *device.Thread, d directory) {
	for line := range t.Grid(len(d.keys)) {
		d.keys[line], d.stamps[line], d.modified[line] = -1, d.round-emptyAge, false
	}
	if t.FirstInGrid() {
		d.counters[0].Occupied = 0
	}
}
