package disk

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (store.Store, error) { return Open(dir) }
	})
}
