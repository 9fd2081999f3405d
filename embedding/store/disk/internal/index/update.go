package index

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/internal/runtime/parallel"
)

// tasksInRun is how many branches' leaves one goroutine rewrites at a time.
const tasksInRun = 64

// A task is the changes under one branch of level 1, and the leaves that it has after them.
type task struct {
	branch  *branch
	changes []Entry
	leaves  []child
}

// Update returns t with the changes, which are in key order. Its cost follows their number.
func (t Tree) Update(ctx context.Context, logs *records.Logs, changes []Entry, workers int) (Tree, error) {
	if len(changes) == 0 {
		return t, nil
	}
	layout := logs.Layout()
	defer layout.Release()
	root := cmp.Or(t.root.branch, &branch{level: 1})
	tasks := root.appendTasks(nil, changes)

	var grown atomic.Int64
	err := parallel.Runs(len(tasks), tasksInRun, workers, func(first, end int) error {
		return writePages(logs, layout, func(w *writer) (err error) {
			for i := first; i < end && err == nil; i++ {
				err = cmp.Or(ctx.Err(), w.rewriteLeaves(&tasks[i]))
			}
			grown.Add(w.grown)
			return err
		})
	})
	if err != nil {
		return Tree{}, err
	}
	next := Tree{rowBytes: t.rowBytes + grown.Load()}
	err = writePages(logs, layout, func(w *writer) error {
		next.root = w.writeRoot(root.level, w.rewriteChildren(root, changes, &tasks))
		return nil
	})
	return next, err
}

// split returns the changes that belong to child i, given none that belong before it, and the rest.
func (b *branch) split(i int, changes []Entry) (own, rest []Entry) {
	if i+1 >= len(b.children) {
		return changes, nil
	}
	next := b.children[i+1].first
	if len(changes) == 0 || changes[0].Key().Compare(next) >= 0 {
		return nil, changes
	}
	n := search(changes, next, false)
	return changes[:n], changes[n:]
}

func (b *branch) appendTasks(tasks []task, changes []Entry) []task {
	if b.level == 1 {
		return append(tasks, task{branch: b, changes: changes})
	}
	for i, c := range b.children {
		var own []Entry
		if own, changes = b.split(i, changes); len(own) > 0 {
			tasks = c.branch.appendTasks(tasks, own)
		}
	}
	return tasks
}

// A writer makes pages, on one goroutine.
type writer struct {
	layout *records.Layout
	out    *records.Appender
	page   page
	grown  int64 // the bytes of the rows that it has added, less those that it has dropped

	old, pending []Entry
}

func writePages(logs *records.Logs, layout *records.Layout, write func(*writer) error) error {
	out, err := logs.Append(Pages)
	if err != nil {
		return err
	}
	return cmp.Or(write(&writer{layout: layout, out: out}), out.Close())
}

// rewriteLeaves packs each run of changed leaves anew, so that a large update leaves them full.
func (w *writer) rewriteLeaves(t *task) error {
	children, changes := t.branch.children, t.changes
	owns, pages := make([][]Entry, len(children)), make([]records.Address, len(children))
	for i, c := range children {
		if owns[i], changes = t.branch.split(i, changes); len(owns[i]) > 0 {
			pages[i] = c.page
		}
	}
	kept := 0 // the children before this one have been dealt with
	keep := func(end int) (err error) {
		for ; kept < end && err == nil; kept++ {
			if c := children[kept]; w.wantsMore(c) {
				w.pending, err = appendLeaves(w.pending, w.layout, []records.Address{c.page})
			} else {
				t.leaves = append(w.writeLeaves(t.leaves), c)
			}
		}
		return err
	}
	err := w.layout.Read(pages, func(i int, page []byte) error {
		l, err := parseLeaf(page)
		if err = cmp.Or(err, keep(i)); err == nil {
			w.old, kept = l.appendTo(w.old[:0]), i+1
			w.merge(w.old, owns[i])
		}
		return err
	})
	if err = cmp.Or(err, keep(len(children))); err != nil {
		return err
	}
	w.merge(nil, changes) // of an empty tree
	t.leaves = w.writeLeaves(t.leaves)
	return nil
}

// wantsMore reports whether the pending entries are too few for a leaf, and can share one with next.
func (w *writer) wantsMore(next child) bool {
	n := len(w.pending)
	return 0 < n && n < fewEntries && w.pending[n-1].table == next.first.Table
}

// merge adds old, with the changes, to the pending entries.
func (w *writer) merge(old, changes []Entry) {
	w.pending = slices.Grow(w.pending, len(old)+len(changes))
	for _, change := range changes {
		n := 0
		for n < len(old) && (old[n].table < change.table || old[n].table == change.table && old[n].id < change.id) {
			n++
		}
		w.pending, old = append(w.pending, old[:n]...), old[n:]
		if len(old) > 0 && old[0].Key() == change.Key() {
			w.grown -= w.layout.Kind(old[0].Address).Stride()
			old = old[1:]
		}
		if change.Address != 0 {
			w.grown += w.layout.Kind(change.Address).Stride()
			w.pending = append(w.pending, change)
		}
	}
	w.pending = append(w.pending, old...)
}

// writeLeaves writes the pending entries, and appends their leaves.
func (w *writer) writeLeaves(leaves []child) []child {
	for rest := w.pending; len(rest) > 0; {
		table := rest[:search(rest, store.Key{Table: rest[0].table, ID: math.MaxInt64}, true)]
		for rest = rest[len(table):]; len(table) > 0; {
			n := evenShare(len(table), fitLeaf(table))
			w.page.setLeaf(table[:n])
			leaves = append(leaves, child{first: table[0].Key(), page: w.out.Add(w.page[:])})
			table = table[n:]
		}
	}
	w.pending = w.pending[:0]
	return leaves
}

// evenShare returns how many of n items go on the next page, such that the last is not nearly empty.
func evenShare(n, capacity int) int {
	pages := (n + capacity - 1) / capacity
	return (n + pages - 1) / pages
}

// rewriteChildren returns b's children after the changes. It takes the tasks that they gave rise to.
func (w *writer) rewriteChildren(b *branch, changes []Entry, tasks *[]task) (children []child) {
	if b.level == 1 {
		children, (*tasks)[0].leaves = (*tasks)[0].leaves, nil
		*tasks = (*tasks)[1:]
		return children
	}
	var pending []child // grandchildren
	for i, c := range b.children {
		var own []Entry
		switch own, changes = b.split(i, changes); {
		case len(own) > 0:
			pending = append(pending, w.rewriteChildren(c.branch, own, tasks)...)
		case 0 < len(pending) && len(pending) < maxChildren/3:
			pending = append(pending, c.branch.children...)
		default:
			children, pending = append(w.writeBranches(children, b.level-1, pending), c), nil
		}
	}
	return w.writeBranches(children, b.level-1, pending)
}

// writeBranches writes branches of a level for the children, and appends them.
func (w *writer) writeBranches(branches []child, level int, children []child) []child {
	for len(children) > 0 {
		n := evenShare(len(children), maxChildren)
		b := &branch{level: level, children: slices.Clone(children[:n])}
		b.count()
		w.page.setBranch(level, b.children)
		branches, children = append(branches, child{children[0].first, w.out.Add(w.page[:]), b}), children[n:]
	}
	return branches
}

// writeRoot returns the root over the children of a level, which may make the tree higher or lower.
func (w *writer) writeRoot(level int, children []child) child {
	if len(children) == 0 {
		return child{}
	}
	for ; len(children) > 1 || children[0].branch == nil; level++ {
		children = w.writeBranches(nil, level, children)
	}
	root := children[0]
	for root.branch.level > 1 && len(root.branch.children) == 1 {
		root = root.branch.children[0]
	}
	return root
}
