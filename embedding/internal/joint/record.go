package joint

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/suri/suri/embedding/store"
)

// Version is the embedding_version of all metadata whose store holds only part of the rows.
const Version = 3

// A Head is what the metadata of rank 0 says of the others.
type Head struct {
	Family string `json:"family,omitzero"` // names the stores that belong together, for all time
	Ranks  int    `json:"ranks,omitzero"`  // that hold the commit; zero stands for one
	Job    string `json:"job,omitzero"`    // that made it, and with the number names it
	Number int64  `json:"number"`          // zero if there has been no commit of tables
}

func (h Head) commit() commitID { return commitID{h.Job, h.Number} }

// Founding returns the metadata that gives a new store of rank 0 its family.
func Founding(family string) []byte {
	return encode(struct {
		Version int `json:"embedding_version"`
		Head
	}{Version, Head{Family: family}})
}

type commitID struct {
	Job    string `json:"job"`
	Number int64  `json:"number"`
}

// A record is the metadata of any other rank. With no commit, its store is vacant.
type record struct {
	Version  int      `json:"embedding_version"`
	Family   string   `json:"family"`
	Rank     int      `json:"rank"`
	Commit   commitID `json:"commit,omitzero"`
	Prepared bool     `json:"prepared,omitzero"` // the undo log leads back to Before
	Before   commitID `json:"before,omitzero"`
}

func encode(v any) []byte {
	data, _ := json.Marshal(v) // strings and numbers
	return data
}

// A State is how the store of a rank other than 0 stands to the last commit.
type State int

// The states.
const (
	Vacant    State = iota // it is no part of the commit, and holds nothing
	Obsolete               // it is no part of the commit, and holds rows that nothing needs
	Current                // it holds its part
	Unsettled              // it holds its part, and an undo log that nothing needs
	Ahead                  // it has prepared a later commit, which was not decided
)

// Inspect returns the state of a rank's store with the given metadata, or why it cannot be that rank's.
func (h Head) Inspect(rank int, metadata []byte) (State, error) {
	var r record
	refuse := func(kind error, format string, args ...any) (State, error) {
		return 0, fmt.Errorf("embedding: %w: the store of rank %d %s", kind, rank, fmt.Sprintf(format, args...))
	}
	if metadata != nil && (json.Unmarshal(metadata, &r) != nil || r.Version < Version || r.Version == Version && r.Rank < 1) {
		return refuse(store.ErrMismatch, "has a commit of its own")
	}
	switch member := rank < h.Ranks; {
	case r.Version > Version:
		return refuse(store.ErrNewerFormat, "has version %d, and this release reads up to %d", r.Version, Version)
	case r.Commit == commitID{} && member:
		return refuse(store.ErrCorrupt, "is missing or empty, but holds part of commit %d, which %d ranks made", h.Number, h.Ranks)
	case r.Commit == commitID{}:
		return Vacant, nil
	case h.Family == "" && h.Number == 0:
		return refuse(store.ErrCorrupt, "holds part of commit %d, but that of rank 0 is missing or empty", r.Commit.Number)
	case r.Family != h.Family:
		return refuse(store.ErrMismatch, "belongs to other tables than that of rank 0")
	case r.Rank != rank:
		return refuse(store.ErrMismatch, "is that of rank %d", r.Rank)
	case member && r.Commit == h.commit() && r.Prepared:
		return Unsettled, nil
	case member && r.Commit == h.commit():
		return Current, nil
	case member && r.Prepared && r.Before == h.commit():
		return Ahead, nil
	case !member && (r.Commit.Number <= h.Number || r.Prepared && r.Before == commitID{}):
		return Obsolete, nil
	case r.Commit.Number == h.Number:
		return refuse(store.ErrMismatch, "has commit %d of another job than that of rank 0", h.Number)
	}
	return refuse(store.ErrCorrupt, "is at commit %d, but that of rank 0 at %d", r.Commit.Number, h.Number)
}

// Mend makes a rank's store Current or Vacant.
func (h Head) Mend(ctx context.Context, rank int, db store.Database, state State) (err error) {
	r := record{Version: Version, Family: h.Family, Rank: rank, Commit: h.commit()}
	switch state {
	case Vacant, Current:
		return nil
	case Obsolete:
		first, last := store.AllKeys()
		r.Commit, err = commitID{}, drain(ctx, db, first, last, nil)
	case Unsettled:
		err = forget(ctx, db)
	case Ahead:
		err = undo(ctx, db)
	}
	if err == nil {
		err = db.Commit(ctx, encode(r))
	}
	if err != nil {
		return fmt.Errorf("embedding: bringing the store of rank %d to commit %d: %w", rank, h.Number, err)
	}
	return nil
}
