package valkey

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// record is one commit, as the root holds it.
type record struct {
	Commit   int64  `json:"commit"`   // 0 for a new store
	Metadata []byte `json:"metadata"` // nil for a new store
	Writer   string `json:"writer"`   // whose pending hashes hold its rows until they have settled
	Previous string `json:"previous"` // the id of the commit before
	// Kept is the earlier commits that may have undo hashes.
	Kept []string `json:"kept,omitempty"`
	// Added is how many segments have been added to the first ones.
	Added int64 `json:"added"`
	// Partitions has the segments of each, in key order.
	Partitions [][]extent `json:"partitions"`

	format1 bool
}

// An extent is what a record says of a segment.
type extent struct {
	Tag   string    `json:"tag"`
	First store.Key `json:"first"` // its range ends before the next segment's
	// No row has a greater key or more bytes than these, unless the segment is a
	// partition of format 1 that has yet to be measured and cut up.
	Top   store.Key `json:"top"`
	Width int       `json:"width"`
	Uncut bool      `json:"uncut,omitempty"`

	// What this commit brings.
	New        bool  `json:"new,omitempty"`
	Writes     int64 `json:"writes,omitempty"` // to the pending hash
	Fields     int64 `json:"fields,omitempty"` // that they left there
	Tombstones bool  `json:"tombstones,omitempty"`
}

// newRecord returns the record of a store with no commit.
func newRecord(tags []string) *record {
	r := &record{Previous: "-1"}
	first, _ := store.AllKeys()
	for _, tag := range tags {
		r.Partitions = append(r.Partitions, []extent{{Tag: tag, First: first, Top: first, New: true}})
	}
	return r
}

// id tells the commit from any other, even one that has its number because the
// servers went back to an earlier state.
func (r *record) id() string {
	if r.format1 || r.Commit == 0 {
		return itoa(r.Commit)
	}
	return fmt.Sprintf("%d.%.8s", r.Commit, r.Writer)
}

// marker returns the field that holds the number of a pending hash's last write.
func (r *record) marker(writes int64) string {
	if r.format1 {
		return "writes"
	}
	return markerField(writes)
}

// encode seals the record as if it were row 0.
func (r *record) encode() (string, error) {
	data, err := json.Marshal(r)
	return string(appendSealed(nil, store.Key{}, data)[keySize:]), err
}

func decodeRecord(value string) (*record, bool) {
	var stored struct {
		record
		// Format 1 had these for each partition, which was one segment.
		Tags   []string      `json:"tags"`
		Writes map[int]int64 `json:"writes"`
	}
	data, ok := unseal(make([]byte, idSize), value)
	if !ok || json.Unmarshal(data, &stored) != nil {
		return nil, false
	}
	r := &stored.record
	if r.format1 = stored.Tags != nil; r.format1 {
		r.Previous, r.Partitions = itoa(r.Commit-1), newRecord(stored.Tags).Partitions
		for p, extents := range r.Partitions {
			extents[0].Uncut, extents[0].New, extents[0].Writes = true, r.Commit == 0, stored.Writes[p]
		}
	}
	return r, len(r.Partitions) > 0 && !slices.ContainsFunc(r.Partitions, func(p []extent) bool { return len(p) == 0 })
}

// root is the contents of a store's root key.
type root struct {
	last   *record // nil if there is no store
	writer string
	added  int64 // as in a record, but counting the segments that no commit has
}

func (s *session) readRoot(ctx context.Context) (root, error) {
	c := s.client
	fields, err := query(ctx, c, valkey.ValkeyResult.AsStrMap, func() valkey.Completed { return c.B().Hgetall().Key(s.keys.root()).Build() })
	if err != nil || len(fields) == 0 {
		return root{}, err
	}
	switch version, _ := strconv.Atoi(fields["format"]); {
	case version > formatVersion:
		return root{}, c.errorf(store.ErrNewerFormat, "it has version %d, and this release reads up to %d", version, formatVersion)
	case version < 1:
		return root{}, c.errorf(store.ErrNotStore, "the key %s holds something else", s.keys.root())
	}
	last, ok := decodeRecord(fields["record"])
	if !ok {
		return root{}, c.errorf(store.ErrCorrupt, "the commit record in %s fails its checksum", s.keys.root())
	}
	added, _ := strconv.ParseInt(fields["added"], 10, 64) // absent until there is one
	return root{last, fields["writer"], added}, nil
}
