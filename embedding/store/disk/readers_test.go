package disk

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

func TestReadOnly(t *testing.T) {
	folder := folderOf(t, contents(t, fixture))
	folder.Hook = func(op simulated.Op, name string) error {
		if op.Changes() {
			t.Errorf("%s %s", op, name)
		}
		return nil
	}
	s := mustOpen(t, folder, small.forReading())
	require.ErrorIs(t, applyStep(t.Context(), s, 1), store.ErrReadOnly)
	require.ErrorIs(t, s.Commit(t.Context(), nil), store.ErrReadOnly)
	require.Equal(t, fixtureStep, mustReadStep(t, s))
	require.NoError(t, s.Close())
}

func TestReaderKeepsItsCommit(t *testing.T) {
	dir := copyOfFixture(t)
	reader, s := mustOpenDir(t, dir, small.forReading()), mustOpenDir(t, dir, small)
	commitSteps(t, s, fixtureStep+1, fixtureStep+8)
	settle(t, s)
	require.NoError(t, s.Close())
	require.NotContains(t, contents(t, dir), compacted(reader)[0].Name)

	require.Equal(t, fixtureStep, mustReadStep(t, reader))
	newer, err := reader.Snapshot(t.Context())
	require.NoError(t, err)
	defer newer.Close()
	require.Equal(t, fixtureStep+8, mustReadStep(t, newer))

	saved := t.TempDir() + "/saved" // of files that the folder no longer has
	require.NoError(t, reader.Checkpoint(t.Context(), saved))
	require.Equal(t, fixtureStep, mustReadStep(t, mustOpenDir(t, saved, small)))
}

func TestWriterReclaimsWhileReaderOpens(t *testing.T) {
	folder := folderOf(t, contents(t, fixture))
	var overtaken atomic.Bool
	folder.Hook = func(op simulated.Op, name string) error {
		if op == simulated.Open && records.IsSegment(name) && overtaken.CompareAndSwap(false, true) {
			s := mustOpen(t, folder, small)
			commitSteps(t, s, fixtureStep+1, fixtureStep+8)
			settle(t, s)
			require.NoError(t, s.Close())
		}
		return nil
	}
	require.Equal(t, fixtureStep+8, mustReadStep(t, mustOpen(t, folder, small.forReading())))
}

func TestCallsGoOnWhileACommitSyncs(t *testing.T) {
	folder, ctx := simulated.New(), t.Context()
	var armed atomic.Bool
	syncing, release := make(chan struct{}), make(chan struct{})
	folder.Hook = func(op simulated.Op, _ string) error {
		if op == simulated.SyncFile && armed.CompareAndSwap(true, false) {
			close(syncing)
			<-release
		}
		return nil
	}
	s := mustOpen(t, folder, options{memory: small.memory, unit: defaultUnit})
	commitSteps(t, s, 1, 1)
	armed.Store(true)
	done := make(chan error)
	go func() { done <- commitStep(ctx, s, 2) }()
	<-syncing

	snapshot, err := s.Snapshot(ctx)
	require.NoError(t, err)
	defer snapshot.Close()
	require.Equal(t, 1, mustReadStep(t, snapshot))
	require.NoError(t, applyStep(ctx, s, 3))
	require.NoError(t, s.Get(ctx, []int64{1}, rowOf(store.Key{}, 0), make([]bool, 1)))
	require.NotEmpty(t, dump(t, s))
	impatient, cancel := context.WithCancel(ctx)
	go cancel()
	require.ErrorIs(t, s.Commit(impatient, nil), context.Canceled)

	close(release)
	require.NoError(t, <-done)
	require.NoError(t, s.Close())
	require.Equal(t, 2, stepIn(t, folder), "and none of what came later")
}
