package signed_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/signed"
)

func TestOnlyTheKnownVersionsAreRead(t *testing.T) {
	format := signed.Format{Name: "commit", Magic: "suri-test", Newest: 2}
	for version, want := range map[int]error{-1: store.ErrCorrupt, 0: store.ErrCorrupt, 1: nil, 2: nil, 3: store.ErrNewerFormat} {
		var commit int
		got, err := format.Decode(format.Sign(version, []byte("7")), &commit)
		require.ErrorIs(t, err, want, "version %d", version)
		if want == nil {
			require.Equal(t, []int{version, 7}, []int{got, commit})
		}
	}
}
