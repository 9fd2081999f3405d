package joint

import (
	"errors"
	"iter"
	"slices"

	"github.com/suri/suri/embedding/store"
)

type visitor = func(key store.Key, row []byte) error

// A scan visits rows in the order of their keys.
type scan func(visit visitor) error

// A cursor is a scan that has stopped at a row.
type cursor struct {
	index int
	next  func() (store.Key, []byte, bool)
	key   store.Key
	row   []byte
	err   error
}

func (c *cursor) compare(other *cursor) int {
	if order := c.key.Compare(other.key); order != 0 {
		return order
	}
	return c.index - other.index
}

var errStopped = errors.New("the scan was stopped")

// merge visits the rows of several scans in the order of their keys. Of rows with one key, it visits
// that of the first scan.
func merge(visit visitor, scans ...scan) error {
	var waiting []*cursor // in order
	advance := func(c *cursor) (ok bool) {
		if c.key, c.row, ok = c.next(); ok {
			at, _ := slices.BinarySearchFunc(waiting, c, (*cursor).compare)
			waiting = slices.Insert(waiting, at, c)
		}
		return c.err == nil
	}
	for i, scan := range scans {
		c := &cursor{index: i}
		var stop func()
		c.next, stop = iter.Pull2(func(yield func(store.Key, []byte) bool) {
			c.err = scan(func(key store.Key, row []byte) error {
				if !yield(key, row) {
					return errStopped
				}
				return nil
			})
		})
		defer stop()
		if !advance(c) {
			return c.err
		}
	}
	for len(waiting) > 0 {
		key := waiting[0].key
		if err := visit(key, waiting[0].row); err != nil {
			return err
		}
		for len(waiting) > 0 && waiting[0].key == key {
			c := waiting[0]
			if waiting = slices.Delete(waiting, 0, 1); !advance(c) {
				return c.err
			}
		}
	}
	return nil
}
