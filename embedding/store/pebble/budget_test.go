package pebble

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMallocIsTunedUnlessTheOpenerDeclines(t *testing.T) {
	for tuned, option := range map[bool]Option{true: {}, false: WithoutMallocTuning()} {
		s, err := Open(t.TempDir(), option)
		require.NoError(t, err)
		require.NoError(t, s.Get(t.Context(), []int64{1}, make([]byte, 4), make([]bool, 1)))
		require.Equal(t, tuned, s.engine.budget.heaps != nil)
		require.NoError(t, s.Close())
	}
}
