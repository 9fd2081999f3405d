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

	// Tags and VictimTags go with Keys and Victims, if the cache is tagged.
	Tags, VictimTags acc.Buffer[int32]

	// Write says that the rows are about to be replaced. Their lines count as modified.
	Write bool
	// Pad gives position i, if it can claim no line, the slot of row i of a pad: see [Rows].
	Pad bool
}

type request struct {
	keys, lines, victims []int64
	tags, victimTags     []int32
	count                []int32
	write, pad           bool
}

// bind returns r as kernels take it, or fails s.
func (c *Cache) bind(s stream.Stream, r Request) (_ requestBuffers, ok bool) {
	n, tags := r.Keys.Len(), 0
	if c.dir.tags.Len() > 0 {
		tags = n
	}
	switch {
	case r.Lines.Len() != n || r.Victims.Len() != n:
		s.Fail(badArgument("a request has %d keys, but room for %d lines and %d victims", n, r.Lines.Len(), r.Victims.Len()))
	case r.Tags.Len() != tags || r.VictimTags.Len() != tags:
		s.Fail(badArgument("a request has %d tags and room for %d of victims, but the cache needs %d of each", r.Tags.Len(), r.VictimTags.Len(), tags))
	default:
		return requestBuffers{
			keys: r.Keys, lines: r.Lines, victims: r.Victims, tags: r.Tags, victimTags: r.VictimTags,
			count: r.Count, write: r.Write, pad: r.Pad,
		}, true
	}
	return requestBuffers{}, false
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
	if args, ok := c.bind(s, r); ok {
		launchFind(s, acc.Over(r.Keys.Len()).Cost(maxWays), c.dir, args)
	}
}

// Claim gives each key that Find left the oldest line of its set that is not held, and sets its
// line and victim. The rows do not move. If a set has too few lines, timing decides who gets them.
func (c *Cache) Claim(s stream.Stream, r Request) {
	if args, ok := c.bind(s, r); ok {
		launchClaim(s, acc.Over(r.Keys.Len()).Cost(2*maxWays), c.dir, args)
	}
}

// Modify marks lines as modified, skipping those that are negative or in a pad.
// The count is optional.
func (c *Cache) Modify(s stream.Stream, lines acc.Buffer[int64], count acc.Buffer[int32]) {
	launchModify(s, acc.Over(lines.Len()), c.dir.modified, lines, count)
}

// Clean lists the modified ones among r.Keys.Len() lines from first on, in any order, and marks
// them as unmodified. It sets r.Count and that many of r's keys, tags and lines.
func (c *Cache) Clean(s stream.Stream, r Request, first int) {
	if args, ok := c.bind(s, r); ok {
		acc.Fill(s, r.Count, 0)
		launchClean(s, acc.Over(r.Keys.Len()), c.dir, args, first)
	}
}

// CleanKeys is Clean for the keys of r. It sets the line of each, and makes each whose row was
// modified its own victim, so that [Cache.Evict] saves those rows. It does not count as a use.
func (c *Cache) CleanKeys(s stream.Stream, r Request) {
	if args, ok := c.bind(s, r); ok {
		launchCleanKeys(s, acc.Over(r.Keys.Len()).Cost(maxWays), c.dir, args)
	}
}

// Remove empties the lines that hold the keys of r, modified or not. It overwrites r's lines and
// victims.
func (c *Cache) Remove(s stream.Stream, r Request) {
	c.CleanKeys(s, r)
	launchEmptyLines(s, acc.Over(r.Lines.Len()), c.dir, r.Lines, r.Count)
}

// set returns the set of position i of a request.
func (d directory) set(r request, i int) int {
	if len(d.tags) > 0 {
		return int(HashTagged(r.keys[i], r.tags[i]) >> 32 * uint64(d.sets) >> 32)
	}
	return d.hash.set(r.keys[i], d.sets)
}

// line returns the line that holds position i of a request, or -1.
func (d directory) line(r request, i int) int {
	key, first := r.keys[i], d.set(r, i)*d.ways
	keys := d.keys[first : first+d.ways]
	way := index(keys, func(way int) bool { return keys[way] == key })
	if len(d.tags) > 0 && way >= 0 {
		// Keys that differ only in their tags seldom share a set, so tags are rarely all read.
		tag, tags := r.tags[i], d.tags[first:first+d.ways]
		if way >= d.ways || keys[way] != key || tags[way] != tag {
			way = index(keys, func(way int) bool { return keys[way] == key && tags[way] == tag })
		}
	}
	if way < 0 {
		return -1
	}
	return first + way
}

//suri:kernel
func find(t *device.Thread, d directory, r request) {
	var hits, misses int32
	n := live(r.count, len(r.keys))
	for i := range t.Grid(n) {
		r.lines[i], r.victims[i] = -1, -1
		if r.keys[i] < 0 {
			continue
		}
		line := d.line(r, i)
		if line < 0 {
			misses++
			continue
		}
		hits++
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

// index returns the way of a set that matches, or -1 if none does. If several do, the result is
// only sure not to be negative. It has no early exit, so that its loads do not wait for one another,
// and the CPU compares a vector at a time.
func index(set []int64, matches func(way int) bool) int {
	var found int
	for way := range set {
		var match int
		if matches(way) {
			match = way + 1
		}
		found |= match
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
		line, held := d.takeOldest(d.set(r, i))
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
		if len(d.tags) > 0 {
			r.victimTags[i], d.tags[line] = d.tags[line], r.tags[i]
		}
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
			if len(d.tags) > 0 {
				r.tags[at] = d.tags[line]
			}
		}
	}
}

//suri:kernel
func cleanKeys(t *device.Thread, d directory, r request) {
	for i := range t.Grid(live(r.count, len(r.keys))) {
		r.lines[i], r.victims[i] = -1, -1
		if r.keys[i] < 0 {
			continue
		}
		line := d.line(r, i)
		if r.lines[i] = int64(line); line >= 0 && d.modified[line] {
			r.victims[i], d.modified[line] = r.keys[i], false
			if len(d.tags) > 0 {
				r.victimTags[i] = r.tags[i]
			}
		}
	}
}

//suri:kernel
func emptyLines(t *device.Thread, d directory, lines []int64, count []int32) {
	var emptied int32
	for i := range t.Grid(live(count, len(lines))) {
		if line := lines[i]; line >= 0 {
			d.keys[line], d.stamps[line] = -1, d.round-emptyAge
			emptied++
		}
	}
	tally(t, &d.counters[0].Occupied, -emptied)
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
