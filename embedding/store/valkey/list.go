package valkey

import (
	"context"
	"slices"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// list calls note at least once with each key in a hash. For a segment's hash that
// takes one request, and so no cursor, which only the node that gave it understands.
func (s *Store) list(ctx context.Context, hash string, note func(store.Key)) error {
	c := s.client
	noteFields := func(fields []string) {
		for _, field := range fields {
			if key, ok := parseField(field); ok {
				note(key)
			}
		}
	}
	length, err := c.length(ctx, hash)
	if err != nil || length == 0 {
		return err
	}
	if weight(length-markers, 0) > 3*c.segmentBytes {
		return c.retry(ctx, func(context.Context) error { return c.listInPages(ctx, hash, noteFields) })
	}
	fields, err := query(ctx, c, valkey.ValkeyResult.AsStrSlice, func() valkey.Completed { return c.B().Hkeys().Key(hash).Build() })
	noteFields(fields)
	return err
}

// listInPages lists a hash of format 1, of any size. It keeps to one connection,
// which follows no redirect, so if the hash changes hands it fails, and starts again.
func (c *client) listInPages(ctx context.Context, hash string, note func(fields []string)) error {
	connection, release, err := dedicate(ctx, c.Client)
	if err != nil {
		return err
	}
	defer release()
	for cursor := uint64(0); ; {
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		count := min(c.keysPerRound(0), roundKeys/4)
		page, err := connection.Do(limited, c.B().Hscan().Key(hash).Cursor(cursor).Count(int64(count)).Novalues().Build()).AsScanEntry()
		cancel()
		if err != nil {
			return err
		}
		note(page.Elements)
		if cursor = page.Cursor; cursor == 0 {
			return nil
		}
	}
}

func (c *client) length(ctx context.Context, hash string) (int64, error) {
	return query(ctx, c, valkey.ValkeyResult.AsInt64, func() valkey.Completed { return c.B().Hlen().Key(hash).Build() })
}

// A selection keeps the lowest keys in a range, up to a limit. It narrows its
// range as it drops keys, so that it always has all that it was given in there.
type selection struct {
	first, last store.Key
	limit       int
	keys        []store.Key
}

func newSelection(first, last store.Key, limit int) *selection {
	return &selection{first: first, last: last, limit: limit}
}

func (s *selection) add(key store.Key) {
	if s.first.Compare(key) <= 0 && key.Compare(s.last) <= 0 {
		if s.keys = append(s.keys, key); len(s.keys) == 2*s.limit {
			s.sorted()
		}
	}
}

func (s *selection) sorted() []store.Key {
	slices.SortFunc(s.keys, store.Key.Compare)
	if s.keys = slices.Compact(s.keys); len(s.keys) > s.limit {
		s.keys, s.last = s.keys[:s.limit], s.keys[s.limit-1]
	}
	return s.keys
}
