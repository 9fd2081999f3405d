package valkey_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// loadFixture returns a server with a store that was written to a cluster. A fixture
// lists each hash's name, fields and values. It must never be regenerated: a new
// format gets a new one beside it.
func loadFixture(t *testing.T, file string) *valkeytest.Server {
	server := startServer(t)
	data, err := os.ReadFile(file)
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
	return server
}

func TestFixture(t *testing.T) {
	t.Parallel()
	server := loadFixture(t, "testdata/v1.json")
	s := mustOpen(t, server.URL())
	require.Equal(t, "second", string(s.Metadata()))
	rows, found := make([]byte, 16), make([]bool, 4)
	require.NoError(t, s.Get(t.Context(), []int64{0, 1, 1 << 62, 3}, rows, found))
	require.Equal(t, []bool{true, true, true, false}, found)
	require.Equal(t, "zeroONE!huge", string(rows[:12]))
	require.NoError(t, s.Commit(t.Context(), []byte("third")))
}

// fixtureKey is the key of row n in the fixture of format 2.
func fixtureKey(n int) store.Key {
	return store.Key{Table: uint32(n % 3 * 1000), ID: int64(n) * 0x61C8864680B583EB}
}

// The writer of this fixture died as its second commit reached the root. That commit
// deletes rows 0 and 1, sets rows 30 to 49, and divides segments.
func TestFixtureOfFormat2(t *testing.T) {
	t.Parallel()
	server := loadFixture(t, "testdata/v2.json")
	want := map[store.Key]string{}
	for n := 2; n < 50; n++ {
		if want[fixtureKey(n)] = fmt.Sprint("first ", n); n >= 30 {
			want[fixtureKey(n)] = fmt.Sprint("second ", n)
		}
	}
	for _, opts := range [][]valkey.Option{{valkey.ReadOnly()}, nil} {
		s := mustOpen(t, server.URL(), opts...)
		require.Equal(t, "second", string(s.Metadata()))
		rows := map[store.Key]string{}
		first, last := store.AllKeys()
		require.NoError(t, s.ScanRows(t.Context(), first, last, func(key store.Key, row []byte) error {
			rows[key] = string(row)
			return nil
		}))
		require.Equal(t, want, rows)
	}
}
