package valkey_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

// calls are the ways in which a store at midStep can meet a fault.
var calls = map[string]func(*testing.T, store.Store) error{
	"Get":    func(t *testing.T, s store.Store) error { return readStep(t, s, 2) },
	"Set":    func(t *testing.T, s store.Store) error { return setStep(t.Context(), s, 3) },
	"Commit": func(t *testing.T, s store.Store) error { return s.Commit(t.Context(), []byte("2")) },
	"Scan": func(t *testing.T, s store.Store) error {
		return s.Scan(t.Context(), 0, rowCount, func(int64, []byte) error { return nil })
	},
}

func eachCall(t *testing.T, test func(t *testing.T, call func(*testing.T, store.Store) error)) {
	t.Parallel()
	for name, call := range calls {
		t.Run(name, func(t *testing.T) { test(t, call) })
	}
}

func TestServerDies(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(*testing.T, store.Store) error) {
		server := startServer(t, logged...)
		s := midStep(t, server.URL()+"?retries=1")
		server.Kill()
		require.ErrorIs(t, call(t, s), store.ErrUnavailable)
		require.NoError(t, s.Close())
		_, err := valkey.Open(t.Context(), server.URL())
		require.ErrorIs(t, err, store.ErrUnavailable)

		require.NoError(t, server.Restart())
		require.Equal(t, 1, stepOf(t, server.URL()))
		require.Empty(t, keysLike(t, server, "*pending*"))
	})
}

func TestServerStalls(t *testing.T) {
	t.Parallel()
	server := startServer(t, logged...)
	s := midStep(t, server.URL()+"?timeout=2s")
	command(t, server, "CLIENT", "PAUSE", "600000", "WRITE")
	err := s.Commit(t.Context(), []byte("2"))
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "no answer within 2s")
	require.ErrorIs(t, readStep(t, s, 2), store.ErrUnavailable)

	// The stalled request may still run, and must then find its rows.
	command(t, server, "CLIENT", "UNPAUSE")
	require.NoError(t, s.Close())
	require.Contains(t, []int{1, 2}, stepOf(t, server.URL()))
}

func TestContextEndsAStall(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := midStep(t, server.URL()+"?timeout=10m")
	command(t, server, "CLIENT", "PAUSE", "600000", "WRITE")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	require.ErrorIs(t, setStep(ctx, s, 3), context.Canceled)
	command(t, server, "CLIENT", "UNPAUSE")
	require.NoError(t, s.Close())
	require.Equal(t, 1, stepOf(t, server.URL()))
}

func TestRestartThatLosesNothingIsSurvived(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(*testing.T, store.Store) error) {
		server := startServer(t, logged...)
		s := midStep(t, server.URL())
		require.NoError(t, server.Restart())
		require.NoError(t, call(t, s))
		require.NoError(t, commitStep(t.Context(), s, 4))
		_, err := valkey.Open(t.Context(), server.URL())
		require.ErrorIs(t, err, store.ErrLocked, "the writer has announced itself again")
		require.NoError(t, s.Close())
		require.Equal(t, 4, stepOf(t, server.URL()))
	})
}

func TestRestartFromASnapshotIsNoticed(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(*testing.T, store.Store) error) {
		server := startServer(t)
		s := mustOpen(t, server.URL())
		require.NoError(t, commitStep(t.Context(), s, 1))
		require.NoError(t, setStep(t.Context(), s, 7))
		command(t, server, "SAVE")
		require.NoError(t, setStep(t.Context(), s, 2))
		require.NoError(t, server.Restart())

		err := call(t, s)
		require.ErrorIs(t, err, store.ErrUnavailable)
		require.ErrorContains(t, err, "lost writes")
		require.Error(t, s.Commit(t.Context(), []byte("2")))
		require.NoError(t, s.Close())
		require.Equal(t, 1, stepOf(t, server.URL()))
	})
}

func TestClusterNodeFaults(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, logged...)
	s := midStep(t, cluster.URL()+"?retries=1")
	cluster[1].Kill()
	require.ErrorIs(t, s.Commit(t.Context(), []byte("2")), store.ErrUnavailable)
	require.NoError(t, s.Close())
	require.NoError(t, cluster[1].Restart())
	require.Equal(t, 1, stepOf(t, cluster.URL()))

	s = midStep(t, cluster.URL())
	command(t, cluster[2], "CONFIG", "SET", "maxmemory", "1")
	require.ErrorIs(t, setStep(t.Context(), s, 3), store.ErrFull)
	require.NoError(t, s.Close())
	require.Equal(t, 1, stepOf(t, cluster.URL()))
	command(t, cluster[2], "CONFIG", "SET", "maxmemory", "0")

	// With a node's data gone, whether it held the root or only rows, the rest
	// must not pass for a store.
	for _, node := range cluster {
		name := newName()
		s := mustOpen(t, cluster.URL()+name)
		require.NoError(t, commitStep(t.Context(), s, 1))
		command(t, node, "FLUSHALL")
		require.ErrorIs(t, readStep(t, s, 1), store.ErrUnavailable)
		require.NoError(t, s.Close())
		_, err := valkey.Open(t.Context(), cluster.URL()+name)
		require.ErrorIs(t, err, store.ErrCorrupt)
	}
}

func TestOutOfMemory(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := midStep(t, server.URL())
	command(t, server, "CONFIG", "SET", "maxmemory", "1")
	require.ErrorIs(t, setStep(t.Context(), s, 3), store.ErrFull)
	require.ErrorIs(t, s.Commit(t.Context(), []byte("3")), store.ErrFull)
	require.NoError(t, s.Close())
	require.Empty(t, keysLike(t, server, "*pending*"))
	require.Equal(t, 1, stepOf(t, server.URL()), "a full server can still be read")
}

func TestEvictingServerIsRefused(t *testing.T) {
	t.Parallel()
	_, err := valkey.Open(t.Context(), startServer(t, "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru").URL())
	require.ErrorIs(t, err, store.ErrArgument)
	require.ErrorContains(t, err, "noeviction")
}

func TestSecondWriter(t *testing.T) {
	t.Parallel()
	for _, server := range []string{startServer(t).URL(), sharedCluster(t).URL()} {
		url := server + newName()
		s := midStep(t, url)
		_, err := valkey.Open(t.Context(), url)
		require.ErrorIs(t, err, store.ErrLocked)
		require.NoError(t, s.Commit(t.Context(), []byte("2")))
		require.NoError(t, s.Close())
		require.Equal(t, 2, stepOf(t, url))
	}
}

func TestReplacedWriterIsFencedOff(t *testing.T) {
	eachCall(t, func(t *testing.T, call func(*testing.T, store.Store) error) {
		server := startServer(t)
		old := midStep(t, server.URL())
		command(t, server, "CLIENT", "KILL", "TYPE", "pubsub")
		s := mustOpen(t, server.URL())
		require.NoError(t, setStep(t.Context(), s, 5))

		require.ErrorIs(t, call(t, old), store.ErrLocked)
		require.NoError(t, old.Close())
		require.NoError(t, s.Commit(t.Context(), []byte("5")))
		require.NoError(t, s.Close())
		require.Equal(t, 5, stepOf(t, server.URL()))
		require.Empty(t, keysLike(t, server, "*pending*"))
	})
}

func TestForeignData(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	const root = "suri:{default}:root"
	for _, c := range []struct {
		setup []string
		want  error
	}{
		{[]string{"SET", root, "mine"}, store.ErrNotStore},
		{[]string{"HSET", root, "colour", "red"}, store.ErrNotStore},
		{[]string{"HSET", root, "format", "3"}, store.ErrNewerFormat},
		{[]string{"HSET", root, "format", "1", "record", "{}junk"}, store.ErrCorrupt},
	} {
		command(t, server, "FLUSHALL")
		command(t, server, c.setup...)
		_, err := valkey.Open(t.Context(), server.URL())
		require.ErrorIs(t, err, c.want)
	}
}

func TestDamagedRow(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := mustOpen(t, server.URL())
	require.NoError(t, commitStep(t.Context(), s, 1))
	// Row 4's value is sound in itself, but not as row 5.
	const hash, prefix = "suri:default:{0}:rows", "\x00\x00\x00\x00\x00\x00\x00"
	value, err := command(t, server, "HGET", hash, prefix+"\x04").ToString()
	require.NoError(t, err)
	command(t, server, "HSET", hash, prefix+"\x05", value)
	err = readStep(t, s, 1)
	require.ErrorIs(t, err, store.ErrCorrupt)
	require.ErrorContains(t, err, "row 5")
}
