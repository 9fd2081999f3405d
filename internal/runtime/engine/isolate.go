package engine

import "github.com/suri/suri/internal/runtime/race"

// isolated reports whether s runs its work through isolate.
func (s *Stream) isolated() bool { return race.Enabled && s.async == nil }

// isolate calls f so that the race detector orders it after the stream's
// earlier work, but before nothing else of the engine's.
//
// A pump that ran kernels itself would publish their accesses through every
// lock, pool and reference count that it touches. The next goroutine to enqueue
// would carry them to another stream, and a missing Wait would go unreported.
// So f runs on a goroutine of its own, whose end is hidden from the detector.
// Only such goroutines take s.history, which chains them; events are completed
// by one, and that is the only way in which their accesses reach others.
func (s *Stream) isolate(f func() error) error {
	err := errGoexit
	failed := make(chan bool)
	go func() {
		s.history.Lock()
		defer func() {
			bad := err != nil
			s.history.Unlock()
			race.Disable()
			failed <- bad
			race.Enable()
		}()
		err = f()
	}()
	race.Disable()
	bad := <-failed
	race.Enable()
	if !bad {
		return nil
	}
	s.history.Lock() // whoever is told of the error will read it
	defer s.history.Unlock()
	return err
}
