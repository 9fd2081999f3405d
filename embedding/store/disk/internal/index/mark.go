package index

import (
	"cmp"
	"context"
	"sync"

	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/internal/runtime/parallel"
)

// leavesInRun is how many leaves one goroutine marks at a time.
const leavesInRun = 256

var buffers = sync.Pool{New: func() any { return new([leavesInRun * maxEntries]records.Address) }}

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
		err := marks.MarkNew(pages)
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
	return parallel.Runs(len(leaves), leavesInRun, workers, func(first, end int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		buffer := buffers.Get().(*[leavesInRun * maxEntries]records.Address)
		defer buffers.Put(buffer)
		rows := buffer[:0]
		err := layout.Read(leaves[first:end], func(_ int, page []byte) error {
			l, err := parseLeaf(page)
			for i := range l.count {
				rows = append(rows, l.address(i))
			}
			return err
		})
		return cmp.Or(err, marks.Mark(rows))
	})
}
