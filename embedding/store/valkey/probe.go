package valkey

import (
	"context"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// A probe checks that a hash has lost nothing, by one field and its length.
type probe struct {
	hash, field string
	check       func(value string, length int64) error
}

// probes returns a probe for each hash that the writer's segments have.
func (s *Store) probes(segments ...*segment) (probes []probe) {
	for _, seg := range segments {
		if !seg.New {
			probes = append(probes, s.rowsProbe(seg))
		}
		if seg.writes.Load() > 0 {
			probes = append(probes, s.pendingProbe(seg))
		}
	}
	return probes
}

func (s *Store) rowsProbe(seg *segment) probe {
	return probe{seg.rows, stampField, func(value string, length int64) error {
		if !parseStamp(value).at(s.view.commit) {
			return s.client.lost()
		}
		if length != seg.count+1 {
			return s.client.damaged(seg.rows)
		}
		return nil
	}}
}

// pendingProbe allows for a write in progress, which can only add to the hash.
func (s *Store) pendingProbe(seg *segment) probe {
	fields, writes := seg.fields.Load(), seg.writes.Load()
	return probe{seg.pending, markerField(writes), func(value string, length int64) error {
		if !marks(value, writes) {
			return s.client.lost()
		}
		if length < fields {
			return s.client.damaged(seg.pending)
		}
		return nil
	}}
}

// marks reports whether a marker's value shows that its hash has had write n.
func marks(value string, n int64) bool {
	marked, _ := strconv.ParseInt(value, 10, 64) // a missing marker is write 0
	return marked >= n
}

func (s *Store) rootProbe(field, want string) probe {
	return probe{s.keys.root(), field, func(value string, _ int64) error {
		if value != want {
			return s.client.lost()
		}
		return nil
	}}
}

// check runs probes. It asks for the length first, so that a node that loses
// writes between the two requests is not taken for a damaged one.
func (s *Store) check(ctx context.Context, probes []probe) error {
	c := s.client
	replies, err := c.pipeline(ctx, func() (commands valkey.Commands) {
		for _, p := range probes {
			commands = append(commands, c.B().Hlen().Key(p.hash).Build(), c.B().Hget().Key(p.hash).Field(p.field).Build())
		}
		return commands
	})
	if err != nil {
		return err
	}
	for i, p := range probes {
		length, err := replies[2*i].AsInt64()
		if err != nil {
			return c.malformed()
		}
		value, _ := replies[2*i+1].ToString() // empty if it is missing
		if err := p.check(value, length); err != nil {
			return err
		}
	}
	return nil
}
