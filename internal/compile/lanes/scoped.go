package lanes

// scoped is a map whose changes can be undone. The zero value is empty.
type scoped[K comparable, V any] struct {
	values map[K]V
	undo   []entry[K, V]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func (s *scoped[K, V]) get(key K) V { return s.values[key] }

func (s *scoped[K, V]) set(key K, value V) {
	if s.values == nil {
		s.values = make(map[K]V)
	}
	s.undo = append(s.undo, entry[K, V]{key, s.values[key]})
	s.values[key] = value
}

// mark returns a point to which restore can go back.
func (s *scoped[K, V]) mark() int { return len(s.undo) }

func (s *scoped[K, V]) restore(mark int) {
	for ; len(s.undo) > mark; s.undo = s.undo[:len(s.undo)-1] {
		last := s.undo[len(s.undo)-1]
		s.values[last.key] = last.value
	}
}
