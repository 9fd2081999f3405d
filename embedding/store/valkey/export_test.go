package valkey

import "context"

// ScanInPasses is Scan with a chosen number of keys to a pass.
func (s *Store) ScanInPasses(ctx context.Context, first, last int64, pass int, visit func(int64, []byte) error) error {
	return s.scan(ctx, first, last, pass, visit)
}

// SaturateFilter makes every key a false positive, as a very large step would.
func (s *Store) SaturateFilter() {
	for i := range s.dirty {
		s.dirty[i].Store(^uint64(0))
	}
}
