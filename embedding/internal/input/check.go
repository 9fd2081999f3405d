package input

import (
	"math"

	"github.com/suri/suri/acc/device"
)

// Status is what the checks have found.
type Status struct {
	BadIDs, BadOffsets int64

	badID, badOffset int // the first position of each, or none; a repair resets badOffset
	first            report
}

const none = math.MaxInt

// A report describes a bad id or offset.
type report struct {
	batch             int64 // 0 if there has been none
	value, limit      int64
	position, feature int
	offset            bool
}

// A batch is the arguments of the checks.
type batch struct {
	ids, keys           []int64
	tags                []int32 // optional
	rawOffsets, offsets []int32
	features            []Feature
	status              []Status
	number, pruned      int64
}

//suri:kernel
func resetStatus(t *device.Thread, status []Status) {
	if t.FirstInGrid() {
		status[0].badID, status[0].badOffset, status[0].first = none, none, report{}
	}
}

// checkOffsets copies the offsets, and notes those that do not rise from 0 to the number of ids.
//
//suri:kernel
func checkOffsets(t *device.Thread, b batch) {
	for i := range t.Grid(len(b.offsets)) {
		least, most := int32(0), int32(0)
		if i > 0 {
			least, most = max(b.rawOffsets[i-1], 0), int32(len(b.ids))
		}
		if i == len(b.offsets)-1 {
			least = int32(len(b.ids))
		}
		b.offsets[i] = b.rawOffsets[i]
		if b.offsets[i] < least || b.offsets[i] > most {
			device.AtomicMin(&b.status[0].badOffset, i)
		}
	}
}

// repairOffsets clamps the offsets into order and range. That is rare, so one thread does it.
//
//suri:kernel
func repairOffsets(t *device.Thread, b batch) {
	status := &b.status[0]
	if !t.FirstInGrid() || status.badOffset == none {
		return
	}
	if status.first.batch == 0 {
		i := status.badOffset
		status.first = report{batch: b.number, offset: true, position: i, value: int64(b.offsets[i]), limit: int64(len(b.ids))}
	}
	status.badOffset = none
	var repaired int32
	for i, raw := range b.offsets {
		if i == len(b.offsets)-1 {
			repaired = int32(len(b.ids))
		} else if i > 0 {
			repaired = min(max(raw, repaired), int32(len(b.ids)))
		}
		if raw != repaired {
			b.offsets[i] = repaired
			status.BadOffsets++
		}
	}
}

// start returns the position of the first id of a feature.
func (b batch) start(feature int) int {
	if feature == len(b.features) {
		return len(b.ids)
	}
	if len(b.offsets) == 0 {
		return b.features[feature].FirstBag
	}
	return int(b.offsets[b.features[feature].FirstBag])
}

// featureAt returns the feature that a position belongs to.
func (b batch) featureAt(position int) int {
	lo, hi := 0, len(b.features)
	for hi-lo > 1 {
		if mid := (lo + hi) / 2; b.start(mid) <= position {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo
}

// set gives a position a key, and its tag if there are tags.
func (b batch) set(position int, key int64, tag int32) {
	if b.keys[position] = key; len(b.tags) > 0 {
		b.tags[position] = tag
	}
}

// Split returns the key and the tag of an id of a hashed table.
func Split(table int32, id int64) (key int64, tag int32) {
	return id & math.MaxInt64, table<<1 | int32(uint64(id)>>63)
}

// Join is the inverse of Split.
func Join(key int64, tag int32) (table int, id int64) { return int(tag >> 1), key | int64(tag&1)<<63 }

// linearize turns ids into keys, which number the rows of all tables that are not hashed.
// A bad id becomes row 0.
//
//suri:kernel
func linearize(t *device.Thread, b batch) {
	var feature Feature
	var lo, hi int // the positions of feature
	for i := range t.Grid(len(b.ids)) {
		if i < lo || i >= hi {
			f := b.featureAt(i)
			feature, lo, hi = b.features[f], b.start(f), b.start(f+1)
		}
		switch id := b.ids[i]; {
		case id >= 0 && id < feature.Rows:
			b.set(i, feature.FirstKey+id, feature.Table<<1)
		case id == -1:
			b.set(i, b.pruned, -1)
		case feature.Hashed:
			key, tag := Split(feature.Table, id)
			b.set(i, key, tag)
		default:
			b.set(i, feature.FirstKey, feature.Table<<1)
			device.AtomicAdd(&b.status[0].BadIDs, 1)
			device.AtomicMin(&b.status[0].badID, i)
		}
	}
}

// judge records the first bad id, and copies the first report of all to out, if that has room.
// With halt, a fault prunes the whole of its batch and of every later one, so that no row can
// change whatever a failed stream goes on to run.
//
//suri:kernel
func judge(t *device.Thread, b batch, out []report, halt bool) {
	status := &b.status[0]
	if t.FirstInGrid() {
		if status.first.batch == 0 && status.badID != none {
			i, f := status.badID, b.featureAt(status.badID)
			status.first = report{batch: b.number, position: i, feature: f, value: b.ids[i], limit: b.features[f].Rows}
		}
		if len(out) > 0 {
			out[0] = status.first
		}
	}
	// The report is read only when no thread writes it.
	if halt && (status.badID != none || status.first.batch != 0) {
		for i := range t.Grid(len(b.keys)) {
			b.set(i, b.pruned, -1)
		}
	}
}

// bagTeam is how many of a GPU's threads share a bag. Most bags are much shorter than a warp.
const bagTeam = 8

// meanFactors divides each position's weight, or 1, by the length of its bag, if its feature has
// Mean. With no features, all do.
//
//suri:kernel
func meanFactors(t *device.Thread, factors, weights []float32, offsets []int32, features []Feature) {
	team := t.Tune(1, bagTeam)
	for bag, member := range t.Grid2(len(offsets)-1, team) {
		lo, hi := int(offsets[bag]), int(offsets[bag+1])
		length := float32(hi - lo)
		if len(features) > 0 && !features[featureOfBag(features, bag)].Mean {
			length = 1
		}
		for i := lo + member; i < hi; i += team {
			weight := float32(1)
			if len(weights) > 0 {
				weight = weights[i]
			}
			factors[i] = weight / length
		}
	}
}

// featureOfBag returns the feature that a bag belongs to.
func featureOfBag(features []Feature, bag int) int {
	// Without offsets, a feature starts at its first bag.
	return batch{features: features}.featureAt(bag)
}
