package exchange

import (
	"math"
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// MaxRanks leaves a bucket for the positions that are skipped.
const MaxRanks = kernels.MaxBuckets - 1

// Quad is the words to which rows and terms are padded, and the unit in which they are addressed.
const Quad = 4

func quads(words int) int { return (words + Quad - 1) / Quad }

// A Model is what all ranks agree on.
type Model struct {
	Ranks  int
	Widths []int // of each feature
	Half   bool  // weights are stored, and sent, as float16
	Tagged bool  // keys have tags
	Single bool  // there is no pooling, so each position has an output of its own
}

// RowWords returns the length in a message of the weights of a row.
func (m Model) RowWords(width int) int {
	if m.Half {
		width = (width + 1) / 2
	}
	return Quad * quads(width)
}

// TermWords returns the length in a message of the gradient of a bag.
func TermWords(width int) int { return Quad * quads(width) }

// MaxIDs returns the most ids in a rank's batch, for rows of up to the given width.
func MaxIDs(width int) int { return (math.MaxInt32 - 1) / max(quads(width), 4) }

// A Request is one position of a batch, as its owner gets it.
type Request struct {
	key    int64 // local
	tag    int32
	factor float32
	row    int32 // the quad at which the sender wants the row, or -1 if another request asks for it
	term   int32 // the quad at which the sender has its bag's term, or -1 if it is that of the request before
}

// A Mark is a point in a rank's messages, which are each in the order of owner and then feature.
type Mark struct{ Requests, RowQuads, TermQuads int32 }

// A Router sorts batches by owner. Each call must be ordered after the one before.
type Router struct {
	model Model

	router   *kernels.Router[int32]
	scratch  kernels.Scratch
	features scratch.Mirror[feature]
	layout   []feature
	words    [9]acc.Buffer[int32]
	origins  acc.Buffer[origin]
	starts   acc.Buffer[int64]
}

// NewRouter returns a router for a model.
func NewRouter(m Model) *Router { return &Router{model: m} }

// Free releases the router's memory.
func (r *Router) Free() {
	if r.router != nil {
		r.router.Free()
	}
	r.scratch.Free()
	r.features.Free()
	for _, b := range r.words {
		b.Free()
	}
	r.origins.Free()
	r.starts.Free()
	*r = Router{model: r.model}
}

// Routed is a batch that has been sorted by owner. Its zero value is ready, and it may be reused.
type Routed struct {
	// Slots has the quad at which each position's row will lie among the answers, or -1.
	Slots acc.Buffer[int64]

	terms acc.Buffer[term]

	slotMemory acc.Buffer[int64]
	termMemory acc.Buffer[term]
	markMemory acc.Buffer[Mark]
}

// Free releases the batch's memory.
func (r *Routed) Free() {
	r.slotMemory.Free()
	r.termMemory.Free()
	r.markMemory.Free()
	*r = Routed{}
}

// Route sets out and requests, which is as long as the batch, from bags of keys. Negative keys are
// skipped. Sources and places are those of the batch's features. The marks that it returns are ready
// in the order of s: one for each owner and feature, and one for the end.
func (r *Router) Route(s stream.Stream, out *Routed, requests acc.Buffer[Request], in input.Bags, sources []input.Feature, places []pooling.Feature) []Mark {
	m, n, features := r.model, in.Keys.Len(), len(sources)
	marks := make([]Mark, m.Ranks*features+1)
	out.Slots, out.terms = scratch.Grow(s, &out.slotMemory, n), scratch.Grow(s, &out.termMemory, n)
	if n == 0 {
		return marks
	}
	if r.router == nil {
		var err error
		if r.router, err = kernels.NewRouter[int32](s, m.Ranks+1, kernels.Feature{}); err != nil {
			s.Fail(err)
			return marks
		}
	}
	used := 0
	take := func(n int) acc.Buffer[int32] {
		used++
		return scratch.Grow(s, &r.words[used-1], n)
	}
	b := batchBuffers{
		keys: in.Keys, tags: in.Tags, offsets: in.Offsets, factors: in.Factors,
		features: r.features.Set(s, r.describe(sources, places)), ranks: m.Ranks, single: m.Single,
		origins: scratch.Grow(s, &r.origins, n), owners: take(n), firsts: take(n), places: take(n), order: take(n),
	}
	cells, lengths := take(1<<bits.Len(uint(n+n/2))), take(features)
	sorted := kernels.Bucketized[int32, int32]{Lengths: take((m.Ranks + 1) * features), IDs: take(n), Permute: b.places}
	segments, starts := take(sorted.Lengths.Len()), scratch.Grow(s, &r.starts, n+1)
	onDevice := scratch.Grow(s, &out.markMemory, len(marks))
	if starts.Len() == 0 {
		return marks // out of memory, and s has failed
	}

	bags := in.Offsets.Len() - 1
	if bags < 0 {
		bags = n
	}
	acc.Fill(s, cells, 0)
	launchSeed(s, acc.Over(acc.Tune(acc.Of(s), n, 0)).Cost(4), b, cells) // a GPU's threads would queue at a popular key's cell
	launchFindOwners(s, acc.Over(n).Cost(8), b, cells)
	launchFindOrigins(s, acc.Over(bags*acc.Tune(acc.Of(s), 1, bagTeam)).Cost(n/bags+1), b, bags)
	launchCountFeatures(s, acc.Over(features), lengths, b)
	kernels.Bucketize(s, &r.scratch, r.router, sorted, kernels.Jagged[int32, int32]{Lengths: lengths, IDs: b.owners})
	launchInvert(s, acc.Over(n), b.order, b.places)
	launchMeasure(s, acc.Over(n), starts.Slice(0, n), b)
	kernels.ExclusiveScan(s, &r.scratch, starts, starts.Slice(0, n))
	launchCompose(s, acc.Over(n).Cost(8), requests, out.terms, b, starts)
	launchFindSlots(s, acc.Over(n), out.Slots, b, starts)
	kernels.ExclusiveScan(s, &r.scratch, segments, sorted.Lengths)
	launchFindMarks(s, acc.Over(len(marks)), onDevice, segments, starts)
	acc.Download(s, marks, onDevice)
	return marks
}

func (r *Router) describe(sources []input.Feature, places []pooling.Feature) []feature {
	r.layout = r.layout[:0]
	for i, width := range r.model.Widths {
		f := feature{firstBag: sources[i].FirstBag, width: int32(width), rowQuads: int32(r.model.RowWords(width) / Quad)}
		if !r.model.Single {
			f.base, f.stride = places[i].Base, places[i].Stride
		}
		r.layout = append(r.layout, f)
	}
	return r.layout
}

// Pack sets terms to the message that carries grad, the gradient of the batch's output.
func (r *Routed) Pack(s stream.Stream, terms, grad acc.Buffer[float32]) {
	n := r.terms.Len()
	launchPackTerms(s, acc.Warps(n).Cost(4+grad.Len()/max(n, 1)), terms, grad, r.terms)
}
