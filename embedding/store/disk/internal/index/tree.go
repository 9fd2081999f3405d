package index

import (
	"math/bits"
	"sort"
	"unsafe"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// groupSize is how many keys wait for memory together.
const groupSize = 32

// A Tree is one version of the index. The zero Tree is empty.
type Tree struct {
	root     child
	rowBytes int64
}

// A child is a page as its parent knows it.
type child struct {
	first  store.Key // the least key under it
	page   records.Address
	branch *branch // nil for a leaf
}

// A branch of level 1 has leaves for children. The root is always a branch.
type branch struct {
	level    int
	children []child
	pages    int64 // under it, at any depth
}

func (b *branch) count() {
	b.pages = int64(len(b.children))
	for _, c := range b.children {
		if c.branch != nil {
			b.pages += c.branch.pages
		}
	}
}

// halve takes a step of a binary search for the child that has a key: it returns the half of the
// children to go on in. Like [packed.Array.Find], it has no branch on the key.
func halve(children []child, key store.Key) []child {
	half := len(children) / 2
	_, below := bits.Sub64(ordered(key.ID), ordered(children[half].first.ID), 0)
	_, below = bits.Sub64(uint64(key.Table), uint64(children[half].first.Table), below)
	return children[half&int(below-1):][:len(children)-half]
}

// route returns the child that has a key, if any has.
func (b *branch) route(key store.Key) int {
	return sort.Search(len(b.children)-1, func(i int) bool { return b.children[i+1].first.Compare(key) > 0 })
}

// A Root describes a tree, as a commit stores it.
type Root struct {
	Page     records.Address `json:"page"`      // zero if the tree is empty
	RowBytes int64           `json:"row_bytes"` // of the rows' records
}

// Root describes t.
func (t Tree) Root() Root { return Root{t.root.page, t.rowBytes} }

func (t Tree) pages() int64 {
	if t.root.branch == nil {
		return 0
	}
	return t.root.branch.pages + 1
}

// DiskBytes returns the size of the tree's pages and of its rows' records.
func (t Tree) DiskBytes() int64 { return t.rowBytes + t.pages()*Pages.Stride() }

// MemoryBytes returns about the size of the tree's branches.
func (t Tree) MemoryBytes() int64 { return t.pages() * int64(unsafe.Sizeof(child{})) * 9 / 8 }

// Load reads a tree's branches, a level at a time.
func Load(layout *records.Layout, root Root) (Tree, error) {
	t := Tree{child{page: root.Page}, root.RowBytes}
	if root.Page == 0 {
		return t, nil
	}
	var all []*branch
	for row, level := []*child{&t.root}, 0; len(row) > 0; level-- {
		var below []*child
		var last *store.Key
		pages := make([]records.Address, len(row))
		for i, c := range row {
			pages[i] = c.page
		}
		err := layout.Read(pages, func(i int, page []byte) error {
			b, err := parseBranch(page)
			if err != nil {
				return err
			}
			if row[i] == &t.root {
				level, t.root.first = b.level, b.children[0].first
			}
			if b.level != level || b.children[0].first != row[i].first {
				return records.Damaged("a branch of the index is not the one that its parent describes")
			}
			for j := range b.children {
				c := &b.children[j]
				if last != nil && last.Compare(c.first) >= 0 {
					return records.Damaged("the index has key %v after %v", c.first, *last)
				}
				if last = &c.first; level > 1 {
					below = append(below, c)
				}
			}
			row[i].branch, all = b, append(all, b)
			return nil
		})
		if err != nil {
			return Tree{}, err
		}
		row = below
	}
	for i := len(all) - 1; i >= 0; i-- {
		all[i].count()
	}
	return t, nil
}

// Leaves sets, for each key that is wanted, the address of the leaf that has it if any has.
func (t Tree) Leaves(keys []store.Key, wanted []bool, leaves []records.Address) {
	if t.root.branch == nil {
		return
	}
	// A group takes each step of its searches together, so that their cache misses overlap.
	type search struct {
		i        int
		children []child
	}
	group := make([]search, 0, groupSize)
	for next := 0; next < len(keys); {
		for group = group[:0]; next < len(keys) && len(group) < groupSize; next++ {
			if wanted[next] {
				group = append(group, search{i: next})
			}
		}
		for level := t.root.branch.level; level > 0; level-- {
			most := 0
			for j := range group {
				b := t.root.branch
				if group[j].children != nil {
					b = group[j].children[0].branch
				}
				group[j].children, most = b.children, max(most, len(b.children))
			}
			for ; most > 1; most -= most / 2 {
				for j := range group {
					group[j].children = halve(group[j].children, keys[group[j].i])
				}
			}
		}
		for _, s := range group {
			leaves[s.i] = s.children[0].page
		}
	}
}

// Find looks up each key in the leaf that [Tree.Leaves] gave for it, and sets its address, to zero if
// it has none. It skips the keys whose leaves are zero.
func Find(layout *records.Layout, keys []store.Key, leaves, addresses []records.Address) error {
	return layout.Read(leaves, func(i int, page []byte) error {
		l, err := parseLeaf(page)
		if err == nil {
			addresses[i] = l.find(keys[i])
		}
		return err
	})
}

// Scan calls visit with the entries from first to last in order. It reads one leaf at first and then
// ever more at a time, so that a scan that is stopped has cost about what it visited.
func (t Tree) Scan(layout *records.Layout, first, last store.Key, visit func([]Entry) error) error {
	if t.root.branch == nil || first.Compare(last) > 0 {
		return nil
	}
	var entries []Entry
	leaves := 1
	var scan func(b *branch) error
	scan = func(b *branch) (err error) {
		children := b.children[b.route(first) : b.route(last)+1]
		if b.level > 1 {
			for i := 0; i < len(children) && err == nil; i++ {
				err = scan(children[i].branch)
			}
			return err
		}
		for len(children) > 0 && err == nil {
			n := min(leaves, len(children))
			if entries, err = appendLeaves(entries[:0], layout, pagesOf(children[:n])); err == nil {
				err = visit(entries[search(entries, first, false):search(entries, last, true)])
			}
			children, leaves = children[n:], min(2*leaves, maxChildren)
		}
		return err
	}
	return scan(t.root.branch)
}

func pagesOf(children []child) []records.Address {
	pages := make([]records.Address, len(children))
	for i, c := range children {
		pages[i] = c.page
	}
	return pages
}

func appendLeaves(entries []Entry, layout *records.Layout, leaves []records.Address) ([]Entry, error) {
	err := layout.Read(leaves, func(_ int, page []byte) error {
		l, err := parseLeaf(page)
		entries = l.appendTo(entries)
		return err
	})
	return entries, err
}

// search returns how many of the sorted entries are below key, or with inclusive, not above it.
func search(entries []Entry, key store.Key, inclusive bool) int {
	return sort.Search(len(entries), func(i int) bool {
		order := entries[i].Key().Compare(key)
		return order > 0 || order == 0 && !inclusive
	})
}
