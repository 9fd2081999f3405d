package storetest_test

import (
	"testing"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/storetest"
)

// TestMemory is all that a store's own tests need to run the suite.
func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Opener {
		s := store.NewMemory()
		return func() (store.Store, error) {
			s = s.Reopen()
			return s, nil
		}
	})
}

func ExampleRun() {
	// Put a function like this one in a _test.go file, under the name TestXxx.
	_ = func(t *testing.T) {
		storetest.Run(t, func(*testing.T) storetest.Opener {
			s := store.NewMemory() // make a new, empty location here
			return func() (store.Store, error) {
				s = s.Reopen() // and open it here
				return s, nil
			}
		})
	}
}
