package index

import (
	"context"

	"github.com/suri/suri/embedding/store/disk/internal/parallel"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// Mark marks the tree's pages and rows. It passes over what is under a page that is marked already,
// so a second tree costs only as much as it differs from the first.
func (t Tree) Mark(ctx context.Context, layout *records.Layout, marks *records.Marks, workers int) error {
	if t.root.branch == nil {
		return nil
	}
	var leaves []records.Address
	var descend func(children []child) error
	descend = func(children []child) error {
		pages := pagesOf(children)
		err := marks.Mark(pages)
		for i := 0; i < len(pages) && err == nil; i++ {
			switch {
			case pages[i] == 0:
			case children[i].branch == nil:
				leaves = append(leaves, pages[i])
			default:
				err = descend(children[i].branch.children)
			}
		}
		return err
	}
	if err := descend([]child{t.root}); err != nil {
		return err
	}
	return parallel.Runs(len(leaves), 256, workers, func(first, end int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := make([]records.Address, 0, leafCapacity(0))
		return layout.Read(leaves[first:end], func(_ int, page []byte) error {
			l, err := parseLeaf(page)
			if err != nil {
				return err
			}
			rows = rows[:l.count]
			for i := range rows {
				rows[i] = l.address(i)
			}
			return marks.Mark(rows)
		})
	})
}
