package exchange

import (
	"fmt"
	"math"

	"github.com/suri/suri/kernels/pooling"
)

// Counts are the lengths of one kind of message.
type Counts struct {
	Offsets        []int32 // rank r is sent the elements from Offsets[r] to Offsets[r+1]
	Sent, Received int
}

func (c *Counts) add(send, receive int32) {
	if c.Offsets == nil {
		c.Offsets = []int32{0}
	}
	c.Sent, c.Received = c.Sent+int(send), c.Received+int(receive)
	c.Offsets = append(c.Offsets, int32(c.Sent))
}

// A Plan is what the marks say of one step at one rank.
type Plan struct {
	Requests    Counts
	Rows, Terms Counts // in quads

	segments   []segment
	places     []pooling.Feature // of the terms that are received
	rows, bags int               // that this rank is asked for, and is sent terms of
}

// A segment is the requests of one rank for one feature.
type segment struct {
	position, request int // of its first request: in the owner's batch, and as received
	row, bag          int // the first among those of the owner's batch
	answer            int // the quad of its first row among the answers
	start             Mark

	rowQuads, termQuads int32 // of each
}

// MarksFor returns the part of a rank's marks that an owner needs: one more than there are features.
func (m Model) MarksFor(owner int, marks []Mark) []Mark {
	return marks[owner*len(m.Widths) : (owner+1)*len(m.Widths)+1]
}

// Plan takes a rank's own marks, and those that each rank had for it.
func (m Model) Plan(own []Mark, received [][]Mark) (*Plan, error) {
	p, features := new(Plan), len(m.Widths)
	firstRequest, firstAnswer, firstTerm := make([]int, m.Ranks), make([]int, m.Ranks), make([]int, m.Ranks)
	for rank, in := range received {
		firstRequest[rank], firstAnswer[rank], firstTerm[rank] = p.Requests.Received, p.Rows.Sent, p.Terms.Received
		out := m.MarksFor(rank, own)
		asks, asked := out[features].since(out[0]), in[features].since(in[0])
		p.Requests.add(asks.Requests, asked.Requests)
		p.Rows.add(asked.RowQuads, asks.RowQuads)
		p.Terms.add(asks.TermQuads, asked.TermQuads)
	}
	if max(p.Requests.Received, p.Rows.Sent, p.Terms.Received) >= math.MaxInt32 {
		return nil, fmt.Errorf("the ranks' batches have %d ids for one rank, whose rows or gradients would exceed 32 GiB", p.Requests.Received)
	}
	position := 0
	for feature, width := range m.Widths {
		rowQuads, termQuads := m.RowWords(width)/Quad, quads(width)
		for rank, in := range received {
			before, size := in[feature].since(in[0]), in[feature+1].since(in[feature])
			if size.Requests == 0 {
				continue
			}
			p.segments = append(p.segments, segment{
				position: position, request: firstRequest[rank] + int(before.Requests), row: p.rows, bag: p.bags,
				answer: firstAnswer[rank] + int(before.RowQuads), start: in[feature], rowQuads: int32(rowQuads), termQuads: int32(termQuads),
			})
			p.places = append(p.places, pooling.Feature{
				FirstBag: p.bags, Width: width, Base: Quad * (firstTerm[rank] + int(before.TermQuads)), Stride: Quad * termQuads,
			})
			position, p.rows, p.bags = position+int(size.Requests), p.rows+int(size.RowQuads)/rowQuads, p.bags+int(size.TermQuads)/termQuads
		}
	}
	return p, nil
}

// Places says where the gradient of each bag of the owner's batch lies among the terms that it receives.
func (p *Plan) Places() []pooling.Feature { return p.places }

func (m Mark) since(start Mark) Mark {
	return Mark{m.Requests - start.Requests, m.RowQuads - start.RowQuads, m.TermQuads - start.TermQuads}
}
