package valkey_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

func snapshotOf(t *testing.T, db store.Database) store.Database {
	t.Helper()
	snapshot, err := db.Snapshot(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, snapshot.Close()) })
	return snapshot
}

func TestReaderFollowsAWriter(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), startServer(t)
	command(t, server, "ACL", "SETUSER", "reader", "on", ">"+secret, "%R~suri:*", "&suri:*", "+@all", "-@write", "-@dangerous")
	asReader := []valkey.Option{valkey.ReadOnly(), valkey.WithCredentials("reader", secret)}
	_, err := valkey.Open(ctx, server.URL(), asReader...)
	require.ErrorIs(t, err, store.ErrNotStore)

	s := midStep(t, server.URL())
	opened := mustOpen(t, server.URL(), asReader...)
	require.ErrorIs(t, setStep(ctx, opened, 9), store.ErrReadOnly)
	require.NoError(t, commitStep(ctx, s, 2))
	require.NoError(t, commitStep(ctx, s, 3))
	require.NoError(t, s.Close())
	s = mustOpen(t, server.URL())
	require.NoError(t, commitStep(ctx, s, 4))
	scansStep(t, opened, 1)
	require.Len(t, keysLike(t, server, "*undo*"), 1, "one copy of the rows, for any number of commits")

	// Once the reader has moved on, the servers keep nothing for its first commit.
	snapshot := snapshotOf(t, opened)
	require.NoError(t, commitStep(ctx, s, 5))
	require.ErrorIs(t, readStep(t, opened, 1), store.ErrExpired)
	require.NoError(t, readStep(t, snapshot, 4))
	require.NoError(t, snapshot.Close())
	require.NoError(t, commitStep(ctx, s, 6))
	require.Empty(t, keysLike(t, server, "*undo*"))

	snapshot = snapshotOf(t, opened)
	require.NoError(t, readStep(t, snapshot, 6))
	require.NoError(t, opened.Close())
	require.ErrorIs(t, readStep(t, snapshot, 6), store.ErrClosed)
}

// TestReadsAtEveryStageOfACommit reads after each request of a commit that also
// divides segments, through an old reader, a new one and the writer itself.
func TestReadsAtEveryStageOfACommit(t *testing.T) {
	t.Parallel()
	url := startServer(t).URL()
	s := mustOpen(t, url, valkey.WithSegmentBytes(400<<10))
	keys, rows := rowsAt(1)
	require.NoError(t, s.Set(t.Context(), keys, rows))
	require.NoError(t, s.Commit(t.Context(), []byte("1")))
	require.NoError(t, s.Close())
	s = mustOpen(t, url, valkey.WithSegmentBytes(256<<10))
	require.NoError(t, setStep(t.Context(), s, 2))

	old, probe := mustOpen(t, url, valkey.ReadOnly()), mustOpen(t, url, valkey.ReadOnly())
	seen := map[string][]int{}
	stages, resume := make(chan string), make(chan struct{})
	s.AfterEachRequest(func(request string) {
		if request == "locate" || request == "root" || request == "settle" {
			stages <- request
			<-resume
		}
	})
	var err error
	go func() { err = s.Commit(t.Context(), []byte("2")); close(stages) }()
	for stage := range stages {
		scansStep(t, old, 1)
		newest := snapshotOf(t, probe)
		step, _ := strconv.Atoi(string(newest.Metadata()))
		scansStep(t, newest, step)
		require.NoError(t, readStep(t, s, 2))
		seen[stage] = append(seen[stage], step)
		resume <- struct{}{}
	}
	require.NoError(t, err)
	require.Equal(t, []int{1, 2}, seen["locate"])
	require.Greater(t, len(seen["settle"]), 1, "stages at which only some rows had moved")
}

func TestReaderThatLostItsPinExpires(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := midStep(t, server.URL())
	reader := mustOpen(t, server.URL(), valkey.ReadOnly())
	command(t, server, "CLIENT", "KILL", "TYPE", "pubsub")
	require.NoError(t, s.Commit(t.Context(), []byte("2")))
	require.ErrorIs(t, readStep(t, reader, 1), store.ErrExpired)
	require.ErrorIs(t, store.Copy(t.Context(), store.NewMemory(), reader), store.ErrExpired)
	require.NoError(t, readStep(t, snapshotOf(t, reader), 2))
}

func TestReaderNoticesAnotherCommitOfItsNumber(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	require.NoError(t, midStep(t, server.URL()).Close())
	reader := mustOpen(t, server.URL(), valkey.ReadOnly())
	command(t, server, "FLUSHALL")
	require.NoError(t, commitStep(t.Context(), mustOpen(t, server.URL()), 7))
	require.ErrorIs(t, readStep(t, reader, 1), store.ErrExpired)

	reader = mustOpen(t, server.URL(), valkey.ReadOnly())
	command(t, server, "DEL", "suri:default:{0}:rows")
	require.ErrorIs(t, readStep(t, reader, 7), store.ErrCorrupt)
}
