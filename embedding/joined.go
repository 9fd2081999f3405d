package embedding

import (
	"context"

	"github.com/suri/suri/embedding/internal/joint"
	"github.com/suri/suri/embedding/store"
)

// JoinStores returns the last commit of tables that had [Config.Ranks] as one read-only store, as if a
// single process had made it. That suits [OpenReader], [store.Copy], and [Open] for evaluation. The
// ranks may go on training, and its Snapshot moves to their newest commit.
//
// It calls open once for each rank that it needs, beginning with 0, and closes those stores when it
// is closed itself. It only reads them. Each must be a [store.Database].
func JoinStores(ctx context.Context, open func(ctx context.Context, rank int) (store.Store, error)) (store.Database, error) {
	if open == nil {
		return nil, invalid("JoinStores needs a function that opens the stores")
	}
	view, err := joint.NewView(ctx, &joint.Sources{
		Open:   func(ctx context.Context, rank int) (store.Database, error) { return openDatabase(ctx, open, rank) },
		Layout: layoutOf,
	})
	if err != nil {
		return nil, err
	}
	return view, nil
}

func layoutOf(metadata []byte) (joint.Layout, error) {
	last, f, err := decodeCommit(metadata)
	if err != nil {
		return joint.Layout{}, err
	}
	layout := joint.Layout{Head: f.head, Owner: func(store.Key) int { return 0 }}
	if last != nil {
		alone := *f
		alone.head, layout.Owner = joint.Head{}, f.storedOwner
		layout.Metadata, err = last.encode(&alone)
	}
	return layout, err
}
