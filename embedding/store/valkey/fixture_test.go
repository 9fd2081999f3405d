package valkey_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestFixture opens a store that the first release of format 1 wrote to a
// cluster. The fixture lists each hash's name, fields and values. It must never
// be regenerated: a new format gets a new one beside it.
func TestFixture(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	data, err := os.ReadFile("testdata/v1.json")
	require.NoError(t, err)
	var hashes map[string][][]byte
	require.NoError(t, json.Unmarshal(data, &hashes))
	for name, entries := range hashes {
		words := []string{"HSET", name}
		for _, entry := range entries {
			words = append(words, string(entry))
		}
		command(t, server, words...)
	}

	s := mustOpen(t, server.URL())
	require.Equal(t, "second", string(s.Metadata()))
	rows, found := make([]byte, 16), make([]bool, 4)
	require.NoError(t, s.Get(t.Context(), []int64{0, 1, 1 << 62, 3}, rows, found))
	require.Equal(t, []bool{true, true, true, false}, found)
	require.Equal(t, "zeroONE!huge", string(rows[:12]))
	require.NoError(t, s.Commit(t.Context(), []byte("third")))
}
