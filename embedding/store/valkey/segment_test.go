package valkey_test

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/storetest"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// requireBounded checks that no hash has more rows of the tests' width than count
// for so many bytes, and returns the number of committed rows.
func requireBounded(t *testing.T, server *valkeytest.Server, bytes int) (committed int) {
	t.Helper()
	const census = `local most, committed = 0, 0
		for _, hash in ipairs(redis.call('KEYS', 'suri:*:{*')) do
			local rows = 0
			for _, field in ipairs(redis.call('HKEYS', hash)) do
				rows = rows + (#field >= 8 and redis.call('HSTRLEN', hash, field) > 4 and 1 or 0)
			end
			most, committed = math.max(most, rows), committed + (hash:match(':rows$') and rows or 0)
		end
		return {most, committed}`
	counts, err := command(t, server, "EVAL", census, "0").AsIntSlice()
	require.NoError(t, err)
	require.LessOrEqual(t, int(counts[0])*(width+128), bytes, "the largest hash")
	return int(counts[1])
}

func countListings(s *valkey.Store) *atomic.Int64 {
	listed := new(atomic.Int64)
	s.AfterEachRequest(func(request string) {
		if request == "HKEYS" {
			listed.Add(1)
		}
	})
	return listed
}

func TestConformanceWithSmallSegments(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		url, bytes := server.URL()+newName(), int64(4<<10)
		if name := t.Name(); strings.HasSuffix(name, "LargeBatch") || strings.HasSuffix(name, "ManyRows") || strings.HasSuffix(name, "LastRowWins") {
			bytes = 64 << 10
		}
		return func() (store.Store, error) { return valkey.Open(t.Context(), url, valkey.WithSegmentBytes(bytes)) }
	})
	require.Greater(t, len(keysLike(t, server, "*{s*:rows")), 50)
}

func TestHashesStayBounded(t *testing.T) {
	t.Parallel()
	const segment, rounds, batch = 32 << 10, 30, 100
	random := rand.New(rand.NewPCG(1, 2))
	server := startServer(t)
	for order, idOf := range map[string]func(n int64) int64{
		"ascending":  func(n int64) int64 { return n },
		"descending": func(n int64) int64 { return -n },
		"hashed":     func(int64) int64 { return int64(random.Uint64()) },
	} {
		s := mustOpen(t, server.URL(), valkey.WithSegmentBytes(segment))
		var all []store.Key
		listed := countListings(s)
		for round := range rounds {
			for range batch {
				all = append(all, store.Key{Table: 1, ID: idOf(int64(len(all)))})
			}
			require.NoError(t, s.SetRows(t.Context(), all[round*batch:], make([]byte, batch*width)))
			if round%10 == 9 {
				requireBounded(t, server, segment*5/2)
				require.NoError(t, s.Commit(t.Context(), nil))
				require.Equal(t, len(all), requireBounded(t, server, segment*5/2), order)
			}
		}
		require.Equal(t, order == "ascending", listed.Load() == 0, "%s: only rows in key order never move", order)

		// Rows that are deleted, and segments that no commit has, leave nothing.
		require.NoError(t, s.DeleteRows(t.Context(), all))
		require.NoError(t, s.Commit(t.Context(), nil))
		require.NoError(t, setStep(t.Context(), s, 1))
		require.NoError(t, s.Close())
		require.Zero(t, requireBounded(t, server, 0), order)
		require.Empty(t, keysLike(t, server, "*pending*"))
		command(t, server, "FLUSHALL")
	}
}

func TestNextWriterClearsUpNewSegments(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	require.NoError(t, setStep(t.Context(), mustOpen(t, server.URL(), valkey.WithSegmentBytes(64<<10)), 1))
	require.NotEmpty(t, keysLike(t, server, "*{s*pending*"))
	command(t, server, "CLIENT", "KILL", "TYPE", "pubsub")
	mustOpen(t, server.URL())
	require.Empty(t, keysLike(t, server, "*pending*"))
}

func TestResumedScanListsNothingAgain(t *testing.T) {
	t.Parallel()
	s := mustOpen(t, startServer(t).URL())
	ids := make([]int64, 3000)
	for i := range ids {
		ids[i] = int64(i) << 40
	}
	require.NoError(t, s.Set(t.Context(), ids, make([]byte, len(ids))))
	require.NoError(t, s.Commit(t.Context(), nil))

	listed, stop := countListings(s), errors.New("stop")
	next := func(first int64) (id int64) {
		require.ErrorIs(t, s.Scan(t.Context(), first, math.MaxInt64, func(key int64, _ []byte) error { id = key; return stop }), stop)
		return id
	}
	for _, i := range []int{0, 1, 2, 2000} {
		require.Equal(t, ids[i], next(ids[i]-1))
		require.NoError(t, s.DeleteRows(t.Context(), []store.Key{{ID: ids[i]}}))
	}
	require.EqualValues(t, 1, listed.Load())
	require.NoError(t, s.Set(t.Context(), []int64{ids[2000] + 5}, []byte{1}))
	require.Equal(t, ids[2000]+5, next(ids[2000]))
	require.Equal(t, ids[3], next(0))
}

// A row that has gone from the server must not pass for one that was never
// written, nor let an older or a newer version through.
func TestRowDeletedOnTheServer(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	reads := map[string]func(store.Store) error{
		"Get": func(s store.Store) error { return s.Get(t.Context(), []int64{5}, make([]byte, width), []bool{false}) },
		"Scan of a few ids": func(s store.Store) error {
			return s.Scan(t.Context(), 4, 6, func(int64, []byte) error { return nil })
		},
		"Copy": func(s store.Store) error { return store.Copy(t.Context(), store.NewMemory(), s) },
	}
	for name, read := range reads {
		for _, c := range []struct {
			hash string
			open func(writer *valkey.Store) store.Store
		}{
			{"*:rows", func(s *valkey.Store) store.Store { return s }},
			{"*:rows", func(s *valkey.Store) store.Store { require.NoError(t, s.Close()); return mustOpen(t, server.URL()) }},
			{"*:rows", func(*valkey.Store) store.Store { return mustOpen(t, server.URL(), valkey.ReadOnly()) }},
			{"*:pending:*", func(s *valkey.Store) store.Store { require.NoError(t, setStep(t.Context(), s, 2)); return s }},
			{"*:undo:*", func(s *valkey.Store) store.Store {
				reader := mustOpen(t, server.URL(), valkey.ReadOnly())
				require.NoError(t, commitStep(t.Context(), s, 2))
				return reader
			}},
		} {
			writer := mustOpen(t, server.URL())
			require.NoError(t, commitStep(t.Context(), writer, 1))
			s := c.open(writer)
			command(t, server, "HDEL", keysLike(t, server, c.hash)[0], string(binary.BigEndian.AppendUint64(nil, 5)))
			require.ErrorIs(t, read(s), store.ErrCorrupt, "%s, %s", name, c.hash)
			require.NoError(t, errors.Join(s.Close(), writer.Close()))
			command(t, server, "FLUSHALL")
		}
	}

	for _, hash := range []string{"*:rows", "*:pending:*"} {
		s := midStep(t, server.URL())
		command(t, server, "HDEL", keysLike(t, server, hash)[0], string(binary.BigEndian.AppendUint64(nil, 5)))
		require.NoError(t, s.Set(t.Context(), []int64{rowCount}, make([]byte, width))) // makes up the number
		require.ErrorIs(t, s.Commit(t.Context(), nil), store.ErrCorrupt, hash)
		require.NoError(t, s.Close())
		command(t, server, "FLUSHALL")
	}
}
